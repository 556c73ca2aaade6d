// https://vitepress.dev/guide/routing and https://vitepress.dev/guide/asset-handling
import { parentOf, pathOf } from '@steward/folder';
import { readScript } from '../config/script';
import {
  entriesOf,
  get,
  isComputed,
  isPartial,
  merge,
  textOf,
  textsOf,
  UNKNOWN,
  unwrapped,
} from '../config/value';
import { computed, dynamicDoubt, madeBy, OFF_SITE } from '../doubts';
import { hasExtension, withEnding, type Generator } from '../site';
import { COMPONENT, numbered, withoutIcons } from '../slugs';

const slug = (text: string) =>
  withoutIcons(text)
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .split(/[\s!-/:-@[-`{-~“”‘’]+/)
    .filter(Boolean)
    .join('-')
    .replace(/^\d/, '_$&')
    .toLowerCase();

/** A rewrite may have `:name` for a folder or a file, and `:name*` for several. */
function rewriter([from, to]: [string, unknown]): (path: string) => string | undefined {
  const source = from.replace(/:(\w+)(\*|\+|\(\.\*\))?|[^\w/]/g, (all, name?: string, many?: string) =>
    name ? `(?<${name}>${many ? '.*' : '[^/]+'})` : `\\${all}`,
  );
  const pattern = new RegExp(`^${source}$`);
  return (path) => {
    const match = pattern.exec(path);
    return match
      ? textOf(to)?.replace(/:(\w+)(\*|\+|\(\.\*\))?/g, (_, name: string) => match.groups?.[name] ?? '')
      : undefined;
  };
}

export const vitepress: Generator = {
  config: /(^|\/)\.vitepress\/config(\/index)?\.[cm]?[jt]s$/,

  async open({ path, root }, { tree, filesIn }) {
    const own = unwrapped(await readScript(tree, path));
    const config = merge(get(own, 'extends'), own);
    const [srcDir, rewrites, publicDir] = [
      get(config, 'srcDir'),
      get(config, 'rewrites'),
      get(config, 'vite', 'publicDir'),
    ];
    const source = pathOf(root, textOf(srcDir) ?? '');
    const rewriters = entriesOf(rewrites).map(rewriter);
    const slugify = get(config, 'markdown', 'anchor', 'slugify');
    const dynamic = filesIn(source)
      .filter((it) => /\.paths\.\w+$/.test(it))
      .map((it) => it.slice(source.length).replace(/\.paths.*/, ''));
    const rewritten = (file: string) => rewriters.map((it) => it(file)).find(Boolean) ?? file;

    return {
      dialect: 'github',
      mounts: [
        {
          folder: source,
          pages: /\.md$/,
          addresses: (stem) => [withEnding(rewritten(`${stem}.md`).replace(/\.md$/, ''), '.html')],
        },
        { folder: pathOf(source, textOf(publicDir) ?? 'public'), copies: true },
      ],
      bases: ['', ...textsOf(get(config, 'base'))],
      addsBase: true,

      // Vite bundles what a page embeds. A link to a page is an address, with or without `.md`.
      sources: (from, { path: link, embed }) =>
        embed && hasExtension(link)
          ? {
              files: [pathOf(link.startsWith('/') ? source : parentOf(from), link)],
              orAddress: true,
              anywhere: true,
            }
          : undefined,
      rewrite: (href) => ({ href: href.replace(/^([^?#]*)\.md(?=[?#]|$)/, '$1.html') }),

      doubt: ({ path: link, embed, address = '' }) =>
        (isComputed(srcDir) && computed('srcDir')) ||
        (embed && /^[@~]/.test(link) && computed("Vite's aliases")) ||
        (hasExtension(link) && isComputed(publicDir) && computed('publicDir')) ||
        (!embed &&
          (((isPartial(rewrites) ||
            entriesOf(rewrites).some(([from]) => /[({?]/.test(from.replaceAll('(.*)', '')))) &&
            computed('rewrites')) ||
            dynamicDoubt(dynamic, address) ||
            (/\.(xml|rss|atom|txt)$/.test(address) && madeBy('a build hook')) ||
            (Boolean(get(config, 'ignoreDeadLinks')) &&
              link.startsWith('/') &&
              !tree.at(pathOf(source, address.split('/')[0] ?? '')) &&
              OFF_SITE))),

      headingIds: (page) => (slugify === undefined || slugify === UNKNOWN ? numbered(page, slug) : undefined),
      expands: new RegExp(`${COMPONENT.source}|^(<!--\\s*@include|<\\w+-|\\{\\{)`),
      anchorDoubt: () => slugify !== undefined && computed('slugify'),
    };
  },
};
