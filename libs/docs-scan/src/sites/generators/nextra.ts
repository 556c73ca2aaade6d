// https://nextra.site/docs/file-conventions and https://nextra.site/docs/guide/markdown
import { parentOf, pathOf } from '@steward/folder';
import { slug } from 'github-slugger';
import { readScript } from '../config/script';
import { get, isComputed, isPartial, listOf, resultOf, textOf, textsOf, unwrapped } from '../config/value';
import { computed, dynamicDoubt, fits, REDIRECTED } from '../doubts';
import { addressOf, withEnding, type Generator, type Mount } from '../site';
import { COMPONENT, numbered } from '../slugs';

export const nextra: Generator = {
  config: /(^|\/)next\.config\.[cm]?[jt]s$/,

  async open({ path, root, text }, { tree, filesIn }) {
    const isDirect = /["']nextra["']/.test(text);
    // A package may wrap it, and add settings of its own.
    if (!isDirect && !filesIn(root).some((it) => /(^|\/)(content|pages|app)\/_meta\./.test(it)))
      return undefined;
    const config = unwrapped(await readScript(tree, path), isDirect);
    const folderOf = (name: string) => pathOf(root, tree.at(pathOf(root, name)) ? name : `src/${name}`);
    const [pages, content, app] = [folderOf('pages'), folderOf('content'), folderOf('app')];
    const given = get(config, 'i18n', 'locales');
    const locales = isPartial(given)
      ? [pages, content].flatMap((it) => tree.names(it)).filter((it) => /^[a-z]{2}(-\w+)?$/.test(it))
      : textsOf(given);
    const ending = get(config, 'trailingSlash') === true ? '/' : '';
    const served = (stem: string) => (/(^|\/)_/.test(stem) ? [] : [addressOf(withEnding(stem, ''), ending)]);
    /** Groups such as `(docs)`, and the language, are no part of an address. */
    const appRoute = (stem: string) =>
      stem.replace(/(?<=^|\/)(\([^/]*\)|\[(lang|locale)\])\//g, '').replace(/(^|\/)(page|route)$/, '');
    const folders: Mount[] = [
      {
        folder: pages,
        pages: /\.(mdx?|[jt]sx?)$/,
        addresses: (stem) => served(given ? stem.replace(/\.[a-z]{2}(-\w+)?$/, '') : stem),
      },
      {
        folder: content,
        at: pathOf(textOf(get(config, 'contentDirBasePath')) ?? ''),
        pages: /\.mdx?$/,
        addresses: served,
      },
    ];
    const rules = ['redirects', 'rewrites']
      .flatMap((key) => listOf(resultOf(get(config, key))))
      .map((it) => get(it, 'source'));
    const dynamic = [pages, app]
      .flatMap((folder) =>
        filesIn(folder).map((it) => appRoute(it.slice(folder.length + 1).replace(/\.\w+$/, ''))),
      )
      .filter((it) => it.includes('[') && !it.includes('mdxPath'));
    const hasMiddleware = ['middleware', 'src/middleware', 'proxy', 'src/proxy']
      .flatMap((name) => ['.ts', '.js'].map((it) => tree.read(pathOf(root, name + it)) ?? ''))
      .some((code) => /\.(redirect|rewrite)\(/.test(code));

    return {
      dialect: 'mdx',
      mounts: [
        ...folders.flatMap((it) => [
          ...locales.map((locale) => ({ ...it, locale, folder: pathOf(it.folder, locale) })),
          it,
        ]),
        {
          folder: app,
          pages: /\.mdx?$|(^|\/)(page|route)\.[jt]sx?$/,
          addresses: (stem) => (/(^|\/)(page|route)$/.test(stem) ? served(appRoute(stem)) : []),
        },
        { folder: pathOf(root, 'public'), copies: true },
      ],
      bases: ['', ...textsOf(get(config, 'basePath'))].flatMap((base) => [
        base,
        ...locales.map((it) => pathOf(base, it)),
      ]),
      addsBase: true,

      rewrite: (href) => ({ href: href.replace(/^([^?#]*)\.mdx?(?=[?#]|$)/, '$1') }),
      sources: (from, { path: link, embed, html }) =>
        embed && !html && !link.startsWith('/')
          ? { files: [pathOf(parentOf(from), link)], anywhere: true }
          : undefined,

      doubt: ({ address, embed }) =>
        address !== undefined &&
        ((((!embed && hasMiddleware) ||
          rules.some((it) => (typeof it === 'string' ? fits(it, address) : !embed))) &&
          REDIRECTED) ||
          (!embed &&
            (dynamicDoubt(dynamic, address) ??
              (isComputed(get(config, 'contentDirBasePath')) && computed('contentDirBasePath'))))),

      headingIds: (page) => numbered(page, slug, { explicit: /\[#([^\]]+)\]\s*$/ }).map((id) => slug(id)),
      expands: COMPONENT,
    };
  },
};
