// https://rust-lang.github.io/mdBook/format/markdown.html and https://rust-lang.github.io/mdBook/format/summary.html
import { parentOf, pathOf } from '@steward/folder';
import { parseData } from '../config/data';
import { entriesOf, get, isComputed, textOf } from '../config/value';
import { computed, madeBy, pluginDoubt } from '../doubts';
import { withEnding, type Generator } from '../site';
import { numbered, wordSlug } from '../slugs';

const HARMLESS =
  /^(links|index|toc|mermaid|admonish|alerts|katex|svgbob|plantuml|graphviz|pagetoc|tabs|quiz|gettext|emojicodes|linkcheck2?|open-on-gh|last-changed|catppuccin|footnote|external-links)$/;

export const mdbook: Generator = {
  config: /(^|\/)book\.toml$/,

  async open({ path, root, text }, { outline, tree }) {
    const config = await parseData(path, text);
    const source = pathOf(root, textOf(get(config, 'book', 'src')) ?? 'src');
    const summary = pathOf(source, 'SUMMARY.md');
    const preprocessors = entriesOf(get(config, 'preprocessor')).map(([name]) => ({ name }));
    const byPlugin = pluginDoubt(preprocessors, HARMLESS);
    const url = textOf(get(config, 'output', 'html', 'site-url'));
    let listed: Set<string> | undefined;
    const chapters = () =>
      (listed ??= new Set(
        outline(summary)?.links.map(({ href, target }) =>
          pathOf(source, (href ?? target).replaceAll('%20', ' ')),
        ),
      ));
    const isToCreate = (file: string) => chapters().has(file) && !tree.at(file);

    return {
      dialect: 'github',
      mounts: [
        {
          folder: source,
          pages: /\.md$/,
          copies: true,
          addresses(stem, _, file) {
            // Only what the summary lists is published, and its first chapter is also the front page.
            if (chapters().size > 0 && !chapters().has(file) && !byPlugin) return [];
            const [first] = chapters();
            return [
              withEnding(stem, '.html', /(^|\/)(?:index|readme)$/i),
              ...(file === first ? ['index.html'] : []),
            ];
          },
        },
      ],
      bases: url === undefined ? undefined : [url],
      extraAddresses: () => [
        'print.html',
        ...entriesOf(get(config, 'output', 'html', 'redirect')).map(([from]) => from.replace(/#.*/, '')),
      ],

      rewrite: (href) => ({ href: href.replace(/^([^?#]*)\.md(?=[?#]|$)/, '$1.html') }),
      sources: (from, { path: link }) =>
        from === summary
          ? { files: [pathOf(parentOf(from), link.replace(/\.html$/, '.md'))], anywhere: true }
          : undefined,

      doubt: ({ from, address = '' }) =>
        (isComputed(config) && computed('book.toml')) ||
        ((!address.endsWith('.html') || chapters().size === 0) && byPlugin) ||
        ((from === summary || isToCreate(pathOf(source, address.replace(/\.html$/, '.md')))) &&
          get(config, 'build', 'create-missing') !== false &&
          madeBy("mdBook's create-missing")) ||
        (/^(theme|css|fonts)\/|^favicon/.test(address) && madeBy('the theme')),

      headingIds: (page) => numbered(page, (it) => wordSlug(it).toLowerCase(), { inHtml: true }),
      // Before 0.5, only ASCII letters were put in lower case.
      otherIds: (page) =>
        numbered(page, (it) => wordSlug(it).replace(/[A-Z]/g, (letter) => letter.toLowerCase())),
      expands: /^\{\{/,
      anchorDoubt: () => byPlugin,
    };
  },
};
