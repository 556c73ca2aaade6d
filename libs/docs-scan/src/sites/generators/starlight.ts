// https://starlight.astro.build/guides/pages/ and https://starlight.astro.build/guides/i18n/
import { parentOf, pathOf } from '@steward/folder';
import { slug } from 'github-slugger';
import { readScript } from '../config/script';
import {
  entriesOf,
  get,
  isComputed,
  isPartial,
  listOf,
  pluginsOf,
  textOf,
  textsOf,
  unwrapped,
} from '../config/value';
import { computed, dynamicDoubt, fits, madeBy, pluginDoubt, REDIRECTED } from '../doubts';
import { addressOf, hasExtension, MARKDOWN, withEnding, type Generator, type Mount } from '../site';
import { COMPONENT, numbered } from '../slugs';

const HARMLESS =
  /^@astrojs\/|(^|[/-])(links-validator|image-zoom|theme|sidebar|docsearch|expressive-code|icon|mermaid|d2|compress|tailwind|scroll-to-top|heading-badges|github-alerts|package-managers|giscus|kbd|catppuccin|embed|auto-import)(-|\/|$)/;

export const starlight: Generator = {
  config: /(^|\/)astro\.config\.[cm]?[jt]s$/,

  async open({ path, root, text }, { tree, filesIn }) {
    if (!text.includes('@astrojs/starlight')) return undefined;
    const config = unwrapped(await readScript(tree, path));
    const integrations = pluginsOf(get(config, 'integrations'));
    const { options } = integrations.find(({ name }) => name === '@astrojs/starlight') ?? { options: config };
    const source = pathOf(root, textOf(get(config, 'srcDir')) ?? 'src');
    const [docs, pages] = [pathOf(source, 'content/docs'), pathOf(source, 'pages')];
    const ending =
      get(config, 'build', 'format') === 'file' || get(config, 'trailingSlash') === 'never' ? '' : '/';
    const served = (stem: string, address: string) =>
      /(^|\/)_[^/]*$/.test(stem) ? [] : [addressOf(withEnding(address, ''), ending)];
    const content: Mount = {
      folder: docs,
      pages: /\.(mdx?|markdown|mdoc)$/,
      addresses: (stem, matter) =>
        served(
          stem,
          matter.slug ??
            stem
              .split('/')
              .map((it) => slug(it))
              .join('/'),
        ),
    };
    // A page that is not translated is served in the default language.
    const given = get(options, 'locales');
    const locales = isPartial(given)
      ? tree.names(docs).filter((it) => /^[a-z]{2}(-\w+)?$/.test(it))
      : entriesOf(given).map(([name]) => name);
    const main = textOf(get(options, 'defaultLocale')) ?? 'root';
    const fallbacks = locales.filter((it) => it !== 'root' && it !== main);
    const collection = ['content.config.ts', 'content.config.mjs', 'content/config.ts']
      .map((it) => tree.read(pathOf(source, it)))
      .join();
    const base = get(config, 'base') ?? '';
    const redirects = get(config, 'redirects');
    const unread = ['srcDir', 'publicDir', 'trailingSlash'].find((key) => isComputed(get(config, key)));
    const byPlugin = pluginDoubt(
      [...integrations, ...pluginsOf(get(options, 'plugins'))],
      HARMLESS,
      /injectRoute|writeFile|redirects|build:done/,
    );
    const markdownPlugins = ['remarkPlugins', 'rehypePlugins', 'processor'].flatMap((key) =>
      pluginsOf(get(config, 'markdown', key)),
    );
    const rewriter = markdownPlugins.some(({ name, source: code }) =>
      code ? /\b(href|url)\b/.test(code) : /^$|relative|base|rewrite|url|astrojs/.test(name),
    );

    return {
      dialect: 'github',
      mounts: [
        content,
        ...fallbacks.map((at) => ({
          ...content,
          folder: pathOf(docs, main === 'root' ? '' : main),
          at,
          isFallback: true as const,
        })),
        {
          folder: pages,
          pages: /\.(mdx?|astro|html|[jt]s)$/,
          addresses: (stem) => (hasExtension(stem) ? [stem] : served(stem, stem)),
        },
        { folder: pathOf(root, textOf(get(config, 'publicDir')) ?? 'public'), copies: true },
      ],
      bases: isPartial(base) ? undefined : listOf(base).length > 1 ? textsOf(base) : [textsOf(base)[0] ?? ''],

      sources: (from, { path: link, embed, html }) =>
        embed && !html
          ? {
              files: link.startsWith('/')
                ? [pathOf(root, link)]
                : [pathOf(parentOf(from), link), pathOf(root, link)],
              orAddress: true,
              anywhere: true,
            }
          : undefined,

      doubt: ({ path: link, embed, address = '' }) =>
        (unread !== undefined && computed(unread)) ||
        (/^[@~$]/.test(link) && computed('an alias')) ||
        (rewriter &&
          (MARKDOWN.test(link) || !link.startsWith('/')) &&
          !embed &&
          computed('a Markdown plugin')) ||
        dynamicDoubt(
          filesIn(pages)
            .filter((it) => it.includes('['))
            .map((it) => it.slice(pages.length)),
          address,
        ) ||
        (!embed &&
          (byPlugin ||
            (/generateId|\bdocs:[^]{0,80}loader: *(?!docsLoader\(\))\w/.test(collection) &&
              computed("the docs' loader")) ||
            ((isPartial(redirects) || entriesOf(redirects).some(([from]) => fits(from, address))) &&
              REDIRECTED) ||
            (/^(404|sitemap-)/.test(address) && madeBy('Starlight')))),

      headingIds: (page) => numbered(page, (it) => slug(it).replace(/-$/, ''), { explicit: null }),
      otherIds: (page) => ['_top', ...numbered(page, slug, { explicit: null })],
      lacksIdSyntax: markdownPlugins.length === 0 && !byPlugin,
      expands: COMPONENT,
      anchorDoubt: () =>
        markdownPlugins.some(({ name }) => /slug|heading-?id/.test(name) && name !== 'rehype-slug') &&
        computed('a Markdown plugin'),
    };
  },
};
