// https://myst-parser.readthedocs.io/en/latest/syntax/cross-referencing.html
import { nameOf, parentOf, pathOf } from '@steward/folder';
import { slug } from 'github-slugger';
import { pythonValue } from '../config/data';
import { pluginsOf, textsOf } from '../config/value';
import { computed, madeBy, pluginDoubt } from '../doubts';
import { type Generator } from '../site';
import { numbered } from '../slugs';

/** These make no targets of their own, but for those below. */
const HARMLESS =
  /^(myst_(parser|nb)|sphinx\.ext\.(?!autosummary|apidoc).*|sphinx_(copybutton|design|togglebutton|inline_tabs|tabs.*|autodoc_typehints|click.*|issues|sitemap|favicon|.*theme)|sphinxext\.opengraph|sphinxcontrib\.(mermaid|bibtex|spelling|jquery|programoutput|towncrier.*|youtube)|notfound\.extension|numpydoc|nbsphinx|furo.*)$/;
/** These make targets that are written on no page. */
const MAKES_TARGETS = /intersphinx|auto|numpydoc|click|bibtex/;
const LABEL =
  /^[ \t]*(?:\((.+)\)=|\.\. _`?([^:`\n]+)`?:|:?(?:name|label): +(\S.*?))[ \t]*\r?$|\{[^{}\n]*#([\w:.-]+)[^{}\n]*\}/gm;
const DOCUMENT = /\.(md|rst|ipynb)$/;

/** The anchor that docutils makes of a title or a label. */
const idOf = (text: string) =>
  text
    .toLowerCase()
    .normalize('NFKD')
    .replace(/[^\0-\x7f]/g, '')
    .replace(/[^a-z\d]+/g, '-')
    .replace(/^[-\d]+|-+$/g, '');

export const sphinx: Generator = {
  config: /(^|\/)conf\.py$/,

  open({ path, root, text }, { tree, filesIn }) {
    if (!/myst[_-](parser|nb)/.test(text)) return undefined;
    const extensions = pluginsOf(pythonValue(text, 'extensions'));
    const byPlugin =
      pluginDoubt(extensions, HARMLESS) ??
      (/\.(connect|add_\w*type)\(|import \*/.test(text) && madeBy('conf.py'));
    const maker = extensions.find(({ name }) => MAKES_TARGETS.test(name));
    const depth = pythonValue(text, 'myst_heading_anchors') ?? 0;
    let known: { labels: Map<string, string>; hasObjects: boolean } | undefined;
    function targets() {
      if (known) return known;
      known = {
        labels: new Map(['genindex', 'modindex', 'search'].map((it) => [it, path])),
        hasObjects: false,
      };
      for (const file of filesIn(root).filter((it) => DOCUMENT.test(it))) {
        const source = tree.read(file) ?? '';
        for (const [, ...names] of source.matchAll(LABEL))
          known.labels.set(names.join('').toLowerCase(), file);
        known.hasObjects ||=
          /(\{|\.\. )(\w+:\w+|glossary|function|class|module|option|envvar|confval|include)(\}|::)/.test(
            source,
          );
      }
      return known;
    }
    const targetDoubt = () =>
      byPlugin ||
      (maker && madeBy(`the extension ${maker.name}`)) ||
      (targets().hasObjects && madeBy('a directive'));

    return {
      dialect: 'myst',
      mounts: [
        { folder: root, pages: DOCUMENT, addresses: (stem) => [`${stem}.html`] },
        ...textsOf(pythonValue(text, 'html_static_path')).map((it) => ({
          folder: pathOf(root, it),
          at: '_static',
          copies: true as const,
        })),
        ...textsOf(pythonValue(text, 'html_extra_path')).map((it) => ({
          folder: pathOf(root, it),
          copies: true as const,
        })),
      ],
      extraAddresses: () => ['genindex.html', 'search.html', 'py-modindex.html'],
      isOnGithub: (page) => /(^|\/)README\.md$/.test(page),

      rewrite: (href) => ({ href: href.replace(/^(project|path):/, '') }),
      sources(from, { path: link, html, embed }) {
        if (html && !embed) return undefined;
        const file = pathOf(link.startsWith('/') ? root : parentOf(from), link);
        const label = targets().labels.get(link.toLowerCase());
        const files = link.endsWith('.*')
          ? ['svg', 'png', 'gif', 'jpg'].map((it) => file.slice(0, -1) + it)
          : [
              file,
              ...(DOCUMENT.test(link) || embed ? [] : ['.md', '.rst', '.ipynb'].map((it) => file + it)),
              ...(label === undefined ? [] : [label]),
            ];
        return {
          files,
          orAddress: !DOCUMENT.test(link) && !link.startsWith('/'),
          anywhere: embed ?? !DOCUMENT.test(link),
        };
      },
      // Sphinx reads every document and image from disk, so git ignores those that are generated.
      doubt: ({ path: link, embed }) =>
        embed || DOCUMENT.test(link)
          ? text.includes(nameOf(link).replace(/\.\w+$/, '')) &&
            /shutil|subprocess|write/.test(text) &&
            madeBy('conf.py')
          : targetDoubt(),

      headingIds(page) {
        if (pythonValue(text, 'myst_heading_slug_func') !== undefined) return undefined;
        const slugs = numbered(page, (it) => slug(it.trim()));
        return page.headings.map((it, index) =>
          typeof depth !== 'number' || it.level <= depth ? (slugs[index] ?? '') : idOf(it.text),
        );
      },
      otherIds: (page) => [...page.headings.map((it) => idOf(it.text)), ...page.explicitIds.map(idOf)],
      labelled: (name) => targets().labels.get(name.toLowerCase()),
      expands: /^(```|\{\{)/,
      anchorDoubt: (_, isOwn) =>
        (isOwn && targetDoubt()) || (typeof depth !== 'number' && computed('myst_heading_anchors')),
    };
  },
};
