// https://jekyllrb.com/docs/permalinks/ and https://jekyllrb.com/docs/liquid/tags/#links
import { isWithin, nameOf, parentOf, pathOf } from '@steward/folder';
import { splitFrontMatter } from '../../pages/front-matter';
import type { Matter } from '../../pages/page';
import { parseData } from '../config/data';
import { entriesOf, get, isComputed, listOf, pluginsOf, textOf, textsOf } from '../config/value';
import { computed, madeBy, pluginDoubt } from '../doubts';
import { withEnding, type Generator, type Mount, type Route } from '../site';
import { numbered } from '../slugs';

const HARMLESS =
  /^(jekyll|github-pages|jemoji|jekyll-(feed|seo-tag|sitemap|redirect-from|relative-links|remote-theme|include-cache|github-metadata|mentions|avatar|gist|default-layout|optional-front-matter|readme-index|titles-from-headings|paginate|toc|sass-converter|coffeescript|commonmark.*|last-modified-at|theme-.*|watch|compose|octicons))$/;
const STYLES: Record<string, string> = {
  date: '/:categories/:year/:month/:day/:title:output_ext',
  pretty: '/:categories/:year/:month/:day/:title/',
  none: '/:categories/:title:output_ext',
};
const PAGE = /\.(md|markdown|html?)$/i;
const OTHER_TEXT = /\.(txt|adoc|asciidoc|textile|rst|org|liquid|haml|slim|mkdn?|mkdown)$/i;

const slugify = (text: string) => text.replace(/[^\p{L}\p{N}._~!$&'()+,;=@]+/gu, '-').replace(/^-|-$/g, '');
const gfmSlug = (text: string) =>
  text
    .trim()
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{Nd}\p{Pc} \t-]/gu, '')
    .replace(/[ \t]/g, '-');
const kramdownSlug = (text: string) =>
  text
    .replace(/^[^a-z]+|[^a-z\d -]/gi, '')
    .replaceAll(' ', '-')
    .toLowerCase() || 'section';

function rewrite(written: string): { href: string; tag?: Route['tag'] } {
  const href = written.replace(/^(\{\{-?\s*site\.(baseurl|url|github\.url)\s*-?\}\})+/, '');
  const [, name, file = '', rest = ''] =
    /^\/?\{%-?\s*(link|post_url)\s+([^{}]+?)\s*-?%\}(.*)$/.exec(href) ?? [];
  if (name) return { href: (name === 'link' ? `/${file}` : file) + rest, tag: 'source' };
  const [, path, after = ''] =
    /^\{\{-?\s*["']([^"']*)["']\s*\|\s*(?:(?:relative|absolute)_url|prepend:\s*site\.baseurl)\s*-?\}\}(.*)$/.exec(
      href,
    ) ?? [];
  if (path !== undefined) return { href: `/${path.replace(/^\//, '')}${after}`, tag: 'base' };
  return href === written ? { href } : { href: `/${href.replace(/^\//, '')}`, tag: 'base' };
}

export const jekyll: Generator = {
  config: /(^|\/)_config\.ya?ml$/,

  async open({ path, root, text }, { tree, filesIn, outline }) {
    // Hexo and Jupyter Book name their configurations alike.
    if (
      /^(source_dir|public_dir|execute|sphinx):/m.test(text) ||
      ['_toc.yml', 'scaffolds', 'source/_posts'].some((it) => tree.at(pathOf(root, it)))
    )
      return undefined;
    const config = await parseData(path, text);
    const source = pathOf(root, textOf(get(config, 'source')) ?? '');
    const top = pathOf(source, textOf(get(config, 'collections_dir')) ?? '');
    const given = textOf(get(config, 'permalink')) ?? 'date';
    const style = STYLES[given] ?? given;
    const suffix = style.endsWith('/')
      ? '/'
      : style.endsWith(':output_ext') || !given.includes(':')
        ? '.html'
        : '';
    const gems = [
      ...(tree.read(pathOf(root, 'Gemfile')) ?? '').matchAll(/^\s*gem\s+["'](jekyll[\w-]+)/gm),
    ].map(([, name]) => name);
    const byPlugin = pluginDoubt(
      [
        ...pluginsOf([...gems, ...listOf(get(config, 'plugins')), ...listOf(get(config, 'gems'))]),
        ...filesIn(pathOf(source, '_plugins')).map((it) => ({ name: nameOf(it), source: tree.read(it) })),
      ],
      HARMLESS,
      /Generator|Hooks|Page\b/,
    );
    const byDefault = (file: string, type: string) =>
      listOf(get(config, 'defaults'))
        .filter(
          (it) =>
            isWithin(pathOf(source, (textOf(get(it, 'scope', 'path')) ?? '').replace(/\*.*/, '')), file) &&
            (get(it, 'scope', 'type') ?? type) === type,
        )
        .flatMap((it) => textsOf(get(it, 'values', 'permalink')))
        .at(-1);
    let isUnread = isComputed(config);

    function addressOf(type: string, stem: string, matter: Matter, file: string, usual: string): string {
      const [, year, month, day, title = nameOf(stem)] =
        /^(\d{4})-(\d\d?)-(\d\d?)-(.*)/.exec(nameOf(stem)) ?? [];
      const date = /^(\d{4})-(\d\d)-(\d\d)/.exec(matter.date ?? '')?.slice(1) ?? [year, month, day];
      const values: Record<string, string | undefined> = {
        collection: type,
        path: type === 'pages' ? parentOf(stem) : stem,
        basename: nameOf(stem),
        name: slugify(nameOf(stem)).toLowerCase(),
        title: slugify(matter.slug ?? title),
        slug: slugify(matter.slug ?? title).toLowerCase(),
        categories: [
          file.slice(top.length).replace(/_.*/, ''),
          ...(matter.categories ?? matter.category ?? '').split(/\s+/),
        ]
          .join('/')
          .toLowerCase(),
        year: date[0],
        month: date[1]?.padStart(2, '0'),
        day: date[2]?.padStart(2, '0'),
        output_ext: '.html',
      };
      const template = matter.permalink ?? byDefault(file, type) ?? usual;
      return `/${STYLES[template] ?? template}`.replace(
        /:([a-z_]+)/g,
        (all, name: string) => values[name] ?? ((isUnread = true), all),
      );
    }

    const collection = (name: string, folder: string, usual: string): Mount => ({
      folder,
      at: name,
      pages: PAGE,
      copies: true,
      addresses: (stem, matter, file) =>
        name === 'posts' || get(config, 'collections', name, 'output') === true
          ? [
              addressOf(
                name,
                stem,
                matter,
                file,
                textOf(get(config, 'collections', name, 'permalink')) ?? usual,
              ),
            ]
          : [],
    });
    const posts = filesIn(top).filter((it) => /(^|\/)_posts\//.test(it));
    const baseurl = textOf(get(config, 'baseurl'));
    const mounts: Mount[] = [
      {
        folder: source,
        pages: PAGE,
        copies: true,
        addresses(stem, matter, file) {
          if (/(^|\/)_/.test(stem) && !matter.permalink) return [];
          const own = addressOf('pages', stem, matter, file, withEnding(stem, suffix));
          // GitHub Pages makes an index of a README, and a file with no front matter keeps its name.
          return [
            own,
            ...(/(^|\/)README$/i.test(stem) ? [stem.slice(0, -6)] : []),
            ...(tree.read(file)?.startsWith('---') ? [] : [`${stem}.html`]),
          ];
        },
      },
      ...[...new Set(posts.map((it) => it.replace(/_posts\/.*/, '_posts')))].map((it) =>
        collection('posts', it, style),
      ),
      ...entriesOf(get(config, 'collections'))
        .filter(([name]) => name !== 'posts')
        .map(([name]) => collection(name, pathOf(top, `_${name}`), `/:collection/:path${suffix}`)),
    ];

    return {
      dialect: 'kramdown',
      mounts,
      // Whatever has front matter is a page, though the scan reads no such text.
      extraAddresses: () =>
        mounts.flatMap((mount) =>
          filesIn(mount.folder)
            .filter((file) => OTHER_TEXT.test(file))
            .flatMap((file) => {
              const { matter } = splitFrontMatter(tree.read(file)?.replaceAll('\r', '') ?? '');
              const stem = pathOf(file.slice(mount.folder.length)).replace(OTHER_TEXT, '');
              return (matter && mount.addresses?.(stem, matter, file)) ?? [];
            }),
        ),
      // GitHub Pages sets a project's base by itself.
      bases: baseurl ? [baseurl] : get(config, 'url') || tree.at(pathOf(source, 'CNAME')) ? [''] : undefined,
      aliasKey: 'redirect_from',
      isOnGithub: (page) => outline(page)?.matter === undefined,

      rewrite: (href) =>
        rewrite(
          href.replace(
            /\{\{-?\s*site\.(?!(?:base)?url\b)([\w.]+)\s*-?\}\}/g,
            (all, key: string) => textOf(get(config, ...key.split('.'))) ?? all,
          ),
        ),
      sources(from, { path: link, tag, html }) {
        if (tag === 'source' && link.startsWith('/'))
          return { files: [pathOf(source, link), pathOf(top, link)] };
        if (tag === 'source')
          return {
            files: [
              pathOf(top, '_posts', `${link}.md`),
              ...posts.filter((it) => nameOf(it).replace(PAGE, '') === nameOf(link)),
            ],
          };
        // By jekyll-relative-links, which GitHub Pages always uses.
        if (html || tag || !/\.(md|markdown)$/.test(link)) return undefined;
        return {
          files: [pathOf(link.startsWith('/') ? source : parentOf(from), link)],
          orAddress: true,
          anywhere: true,
        };
      },

      doubt: ({ address, path: link }) =>
        byPlugin ||
        (address !== undefined &&
          !/\.md$/.test(link) &&
          ((isUnread && computed('a permalink')) ||
            (/\.(xml|css|js)$|(^|\/)page\/?\d+\/?$/.test(address) && madeBy('Jekyll')) ||
            (address.startsWith('assets/') &&
              !tree.at(pathOf(source, parentOf(address))) &&
              Boolean(get(config, 'theme') ?? get(config, 'remote_theme')) &&
              madeBy('the theme')))),

      headingIds: (page) =>
        numbered(
          page,
          /^kramdown$/i.test(textOf(get(config, 'kramdown', 'input')) ?? '') ? kramdownSlug : gfmSlug,
        ),
      otherIds: () => ['markdown-toc'],
      expands: /^\{%-?\s*(?!link|post_url|raw|highlight|comment|end)\w|^\{\{(?!-?\s*(site\.(base)?url|["']))/,
      anchorDoubt: ({ headings, matter }) =>
        headings.length === 0 && matter !== undefined && madeBy("the page's layout"),
    };
  },
};
