// https://docusaurus.io/docs/advanced/routing and https://docusaurus.io/docs/markdown-features/links
import { isWithin, parentOf, pathOf } from '@steward/folder';
import { slug } from 'github-slugger';
import type { Matter } from '../../pages/page';
import { readScript } from '../config/script';
import { get, isComputed, isPartial, listOf, pluginsOf, textOf, textsOf, unwrapped } from '../config/value';
import { computed, madeBy, pluginDoubt, REDIRECTED } from '../doubts';
import {
  addressOf,
  hasExtension,
  MARKDOWN,
  withEnding,
  type Generator,
  type Mount,
  type Surroundings,
} from '../site';
import { COMPONENT, numbered } from '../slugs';

const HARMLESS =
  /(^|[/-])(classic|content-(docs|blog|pages)|client-redirects|sitemap|ideal-image|pwa|debug|svgr|rsdoctor|mermaid|live-codeblock|sass|less|google-[\w-]+|gtag|[\w-]*(analytics|search|zoom|tailwind|matomo|posthog|plausible|hotjar|sentry|codeblock)[\w-]*)$/;

/** `01-intro` is `intro`, but a date or a version keeps its number. */
const withoutNumber = (name: string) =>
  /^\d+[-_.]\d+/.test(name) ? name : name.replace(/^\d+\s*[-_.]+\s*(?=[^-_.\s])/, '');

function docAddress(stem: string, matter: Matter): string {
  const parts = stem.split('/');
  const name = parts.pop() ?? '';
  const plain = matter.parse_number_prefixes === 'false' ? String : withoutNumber;
  const isIndex = ['index', 'readme', parts.at(-1)?.toLowerCase()].includes(name.toLowerCase());
  const { slug: own = isIndex ? './' : (matter.id ?? plain(name)) } = matter;
  return (
    pathOf(own.startsWith('/') ? '' : parts.map((it) => plain(it)).join('/'), own) +
    (own.endsWith('/') ? '/' : '')
  );
}

function postAddress(stem: string, { slug: own }: Matter): string {
  const dated = /^(.*?)(\d{4})[-/](\d\d?)[-/](\d\d?)[-/]?(.*)$/;
  return pathOf(own ?? stem.replace(/\/index$/, '').replace(dated, '$2/$3/$4/$1$5'));
}

/** The folders of one docs plugin, each with the name of its translations and its address. */
function versionsOf(root: string, options: unknown, { tree }: Surroundings) {
  const id = textOf(get(options, 'id')) ?? 'default';
  const [prefix, suffix] = id === 'default' ? ['', ''] : [`${id}_`, `-${id}`];
  const names = [...(tree.read(pathOf(root, `${prefix}versions.json`)) ?? '').matchAll(/"([^"]+)"/g)].map(
    ([, name = '']) => name,
  );
  const last =
    get(options, 'lastVersion') ??
    (get(options, 'disableVersioning') === true ? undefined : names[0]) ??
    'current';
  return ['current', ...names].flatMap((name) => {
    const [own, usual] = [get(options, 'versions', name, 'path'), name === 'current' ? 'next' : name];
    const isUnsure = isComputed(own) || isComputed(last);
    const paths =
      typeof own === 'string'
        ? [own]
        : isUnsure
          ? [...textsOf(own), usual, '']
          : [name === last ? '' : usual];
    return paths.map((path) => ({
      folder: pathOf(
        root,
        name === 'current'
          ? (textsOf(get(options, 'path'))[0] ?? 'docs')
          : `${prefix}versioned_docs/version-${name}`,
      ),
      translated: `docs${suffix}/${name === 'current' ? name : `version-${name}`}`,
      at: pathOf(textsOf(get(options, 'routeBasePath'))[0] ?? 'docs', path),
    }));
  });
}

export const docusaurus: Generator = {
  config: /(^|\/)docusaurus\.config\.[cm]?[jt]s$/,

  async open({ path, root }, surroundings) {
    const { tree, filesIn } = surroundings;
    const config = unwrapped(await readScript(tree, path));
    const plugins = ['presets', 'plugins', 'themes'].flatMap((key) => pluginsOf(get(config, key)));
    const named = (name: string) =>
      plugins.filter((it) => it.name.endsWith(name)).map(({ options }) => options ?? {});
    const [preset = {}] = [
      ...named('classic'),
      ...pluginsOf(get(config, 'presets')).map(({ options }) => options),
    ];
    const instances = (kind: string) => [
      ...named(`content-${kind}`),
      ...listOf(get(preset, kind) ?? (named(`content-${kind}`).some((it) => !get(it, 'id')) ? false : {})),
    ];
    const slash = get(config, 'trailingSlash');
    const served = (address: (stem: string, matter: Matter) => string) => (stem: string, matter: Matter) => {
      if (/(^|\/)_/.test(stem)) return [];
      const own = address(stem, matter).replace(/^\/$/, '');
      return slash === undefined
        ? [own]
        : listOf(isComputed(slash) ? ['', '/'] : [slash ? '/' : '']).map((it) => addressOf(own, String(it)));
    };
    const others = (kind: string, folder: string, at: string) =>
      instances(kind).map((options) => ({
        folder: pathOf(root, textOf(get(options, 'path')) ?? folder),
        translated: kind,
        at: pathOf(textOf(get(options, 'routeBasePath')) ?? at),
      }));
    const blogs = others('blog', 'blog', 'blog');
    const contents = [
      ...instances('docs')
        .flatMap((it) => versionsOf(root, it, surroundings))
        .map((it) => ({ ...it, pages: MARKDOWN, addresses: served(docAddress) })),
      ...blogs.map((it) => ({ ...it, pages: MARKDOWN, addresses: served(postAddress) })),
      ...others('pages', 'src/pages', '').map((it) => ({
        ...it,
        pages: /\.(mdx?|[jt]sx?)$/,
        addresses: served((stem, matter) => matter.slug ?? withEnding(stem, '')),
      })),
    ];
    const locales = tree.names(pathOf(root, 'i18n'));
    const translations = locales.flatMap((locale) =>
      contents.map((it) => ({
        ...it,
        locale,
        original: it.folder,
        folder: pathOf(root, 'i18n', locale, `docusaurus-plugin-content-${it.translated}`),
      })),
    );
    const statics = get(config, 'staticDirectories') ?? 'static';
    const mounts: Mount[] = [
      ...contents,
      ...translations,
      ...textsOf(isComputed(statics) ? 'static' : statics).map((it) => ({
        folder: pathOf(root, it),
        copies: true as const,
      })),
    ];
    const bases = ['', ...textsOf(get(config, 'baseUrl'))];
    const redirects = named('client-redirects');
    const isComputedIn = (key: string) =>
      ['docs', 'blog', 'pages'].flatMap(instances).some((it) => isComputed(get(it, key)));
    const unread =
      ['path', 'routeBasePath', 'numberPrefixParser'].find(isComputedIn) ??
      (get(config, 'markdown', 'parseFrontMatter') ? 'parseFrontMatter' : undefined);
    const byPlugin = pluginDoubt(plugins, HARMLESS, /addRoute|writeFile|postBuild|plugin\w*\(/i);

    return {
      dialect: 'mdx',
      mounts,
      bases: bases.flatMap((base) => [base, ...locales.map((it) => pathOf(base, it))]),
      addsBase: true,

      // A category's index is named in a sidebar.
      extraAddresses: () => [
        ...redirects.flatMap((it) => listOf(get(it, 'redirects'))).flatMap((it) => textsOf(get(it, 'from'))),
        ...filesIn(root)
          .filter((it) => /(_category_|sidebars?[\w-]*)\.(json|ya?ml|[cm]?[jt]s)$/i.test(it))
          .flatMap((it) => [...(tree.read(it) ?? '').matchAll(/\bslug["']?\s*:\s*["']?([^"'\s,}]+)/g)])
          .flatMap(([, own = '']) => contents.map(({ at }) => pathOf(at, own))),
      ],

      sources(from, { path: link, html }) {
        if (link.startsWith('@site/'))
          return { files: [pathOf(root, link.slice('@site/'.length))], anywhere: true };
        if (html || !hasExtension(link)) return undefined;
        const translation = translations.find(({ folder }) => isWithin(folder, from));
        const own = translation ?? contents.find(({ folder }) => isWithin(folder, from));
        const beside = [
          parentOf(from),
          ...(translation ? [translation.original + parentOf(from).slice(translation.folder.length)] : []),
        ];
        const tops = MARKDOWN.test(link)
          ? [own?.folder, translation?.original, root].filter((it) => it !== undefined)
          : [];
        const starts = link.startsWith('/') ? tops : /^\.\.?\//.test(link) ? beside : [...beside, ...tops];
        return {
          files: starts.map((it) => pathOf(it, link)),
          orAddress: !MARKDOWN.test(link),
          anywhere: !MARKDOWN.test(link),
        };
      },

      doubt: ({ address, embed }) =>
        address !== undefined &&
        ((hasExtension(address) && isPartial(statics) && computed('staticDirectories')) ||
          (!embed &&
            ((unread !== undefined && computed(unread)) ||
              byPlugin ||
              (redirects.some(
                (it) =>
                  isPartial(get(it, 'redirects')) ||
                  ['createRedirects', 'fromExtensions'].some((key) => get(it, key)),
              ) &&
                REDIRECTED) ||
              ((/^search\/?$|(^|\/)(category|tags|authors|archive|page\/\d+)(\/|$)|\.xml$|feed\.json$/.test(
                address,
              ) ||
                blogs.some(
                  ({ at, folder }) =>
                    at === pathOf(address) || (at !== '' && isWithin(at, address) && !tree.isFilled(folder)),
                )) &&
                madeBy("Docusaurus's own lists"))))),

      headingIds: (page) => numbered(page, slug, { explicit: /\{#([^\s{}]+)\}\s*$/ }),
      expands: COMPONENT,
    };
  },
};
