// https://www.mkdocs.org/user-guide/writing-your-docs/ and https://python-markdown.github.io/extensions/toc/
import { parentOf, pathOf } from '@steward/folder';
import type { Tree } from '../../folder/tree';
import { parseData } from '../config/data';
import { entriesOf, get, isComputed, listOf, merge, pluginsOf, textOf, UNKNOWN } from '../config/value';
import { computed, madeBy, pluginDoubt } from '../doubts';
import { baseOf, withEnding, type Generator } from '../site';
import { numbered, withoutIcons, wordSlug } from '../slugs';

const HARMLESS =
  /^(material\/)?(search|tags|social|blog|meta|offline|privacy|optimize|typeset|info|minify.*|redirects|mkdocstrings|autorefs|macros|markdownextradata|include-markdown|markdown-exec|glightbox|mermaid2|mike|git-.*|awesome-(pages|nav)|literate-nav|section-index|exclude.*|table-reader|htmlproofer|open-in-new-tab|termynal|spellcheck|llmstxt.*|rss|print-site|with-pdf|panzoom|markdown-filter|codeinclude|techdocs-core)$/;
const INDEX = /(^|\/)(?:index|README)$/;

async function readConfig(tree: Tree, path: string, depth = 0): Promise<unknown> {
  const own = depth > 10 ? UNKNOWN : await parseData(path, tree.read(path));
  const parent = textOf(get(own, 'INHERIT'));
  return parent ? merge(await readConfig(tree, pathOf(parentOf(path), parent), depth + 1), own) : own;
}

/** Python-Markdown's own keeps only ASCII. That of PyMdown keeps all letters, and their case unless it is told. */
function slugger(slugify: unknown): ((text: string) => string) | undefined {
  const name = isComputed(slugify) ? slugify.name : '';
  const plain = (text: string) =>
    wordSlug(text.replace(/[^\p{L}\p{N}_\s-]/gu, ''))
      .toLowerCase()
      .replace(/-+/g, '-');
  if (slugify === undefined) return (text) => plain(text.normalize('NFKD').replace(/[^\0-\x7f]/g, ''));
  if (name.endsWith('toc.slugify_unicode')) return plain;
  if (!name.endsWith('pymdownx.slugs.slugify') || !isComputed(slugify)) return undefined;
  const options = Object.fromEntries(entriesOf(get(slugify.parts[0], 'kwds')));
  if (Object.keys(options).length === 0) return wordSlug;
  return JSON.stringify(options) === '{"case":"lower"}' ? (text) => wordSlug(text).toLowerCase() : undefined;
}

/** A heading with no ASCII in it has only a number, and the first has one too. */
const fromOne = (id: string) => (/^(_\d+)?$/.test(id) ? `_${Number(id.slice(1)) + 1}` : id);

export const mkdocs: Generator = {
  config: /(^|\/)(mkdocs|properdocs)\.ya?ml$/,

  async open({ path, root }, { tree }) {
    const config = await readConfig(tree, path);
    const [docsDir, folderUrls, url] = ['docs_dir', 'use_directory_urls', 'site_url'].map((key) =>
      get(config, key),
    );
    const docs = pathOf(root, textOf(docsDir) ?? 'docs');
    const ending = folderUrls === false ? '.html' : '/';
    const plugins = [
      ...pluginsOf(get(config, 'plugins')),
      ...listOf(get(config, 'hooks')).map(() => ({ name: '', options: {} })),
    ];
    const plugin = (name: string) => plugins.find((it) => it.name.replace('material/', '') === name);
    const byPlugin = pluginDoubt(plugins, HARMLESS);
    const extensions = pluginsOf(get(config, 'markdown_extensions'));
    const toc = extensions.find(({ name }) => /(^|\.)toc$/.test(name))?.options;
    const slug = (get(toc, 'separator') ?? '-') === '-' ? slugger(get(toc, 'slugify')) : undefined;
    const hasAttributes =
      extensions.some(({ name }) => /(^|\.)(attr_list|extra)(:|$)/.test(name)) ||
      plugin('techdocs-core') !== undefined;
    const numbering = { separator: '_', ...(!hasAttributes && { explicit: null }) };
    const blog = plugin('blog') && pathOf(textOf(get(plugin('blog')?.options, 'blog_dir')) ?? 'blog');
    const overrides = textOf(get(config, 'theme', 'custom_dir'));
    const redirects = entriesOf(get(plugin('redirects')?.options, 'redirect_maps')).map(([from]) => from);

    return {
      dialect: 'mkdocs',
      mounts: [
        {
          folder: docs,
          pages: /\.(md|markdown)$/i,
          copies: true,
          addresses: (stem) => [withEnding(stem, ending, INDEX)],
        },
        ...(overrides ? [{ folder: pathOf(root, overrides), copies: true as const }] : []),
      ],
      // With mike, each version is a folder below the site's address.
      bases: typeof url === 'string' && !get(config, 'extra', 'version') ? [baseOf(url)] : undefined,
      extraAddresses: () => [
        'sitemap.xml',
        ...redirects.map((it) => withEnding(it.replace(/\.md$/, ''), ending, INDEX)),
      ],

      sources(from, { path: link, html }) {
        const isPage = /\.md\/?$/i.test(link);
        if (html || (link.startsWith('/') && !isPage)) return undefined;
        return { files: [pathOf(link.startsWith('/') ? docs : parentOf(from), link)], orAddress: !isPage };
      },

      doubt: ({ from, address }) =>
        (isComputed(docsDir) && computed('docs_dir')) ||
        byPlugin ||
        (address !== undefined &&
          ((isComputed(folderUrls) && computed('use_directory_urls')) ||
            (/^(assets\/(javascripts|stylesheets)|css|js|search)\//.test(address) && madeBy('the theme')) ||
            (blog !== undefined &&
              (address.startsWith(blog) || from.startsWith(pathOf(docs, blog))) &&
              madeBy('the plugin blog')))),

      headingIds: (page) =>
        slug && numbered(page, (text) => slug(withoutIcons(text)), numbering).map(fromOne),
      lacksIdSyntax: !hasAttributes,
      expands: byPlugin ? /^/ : (plugin('macros') ?? plugin('markdownextradata')) ? /^(?!<)/ : /^(?!<|\{\{)/,
      anchorDoubt: ({ explicitIds }) =>
        (extensions.some(({ name }) => name === '') && computed('markdown_extensions')) ||
        // A plugin may turn `attr_list` on.
        (!hasAttributes && explicitIds.length > 0 && byPlugin),
    };
  },
};
