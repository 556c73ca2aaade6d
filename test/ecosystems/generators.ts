// Small sites, each with its generator's command. Every page of `from` gets every link of `links`.
export interface Sample {
  command: string[];
  /** The folder that the command writes, and the path at which that is served. */
  output: string;
  base?: string;
  files: Record<string, string>;
  from: string[];
  /** One that starts with `!` is an image, and one with `<` is written as a tag. */
  links: string;
}

const PICTURE = '<svg xmlns="http://www.w3.org/2000/svg"/>';
const HEADINGS = [
  "What's new? (v2.0)",
  'Use',
  'Use',
  '`run()` & *more* snake_case',
  'Café Ünï',
  '日本語',
  '1. First step',
  'A - B',
  'C++ / C#',
]
  .map((text) => `## ${text}\n\nText.\n\n`)
  .join('');
/** What one generator or another makes of those. */
const ANCHORS =
  'whats-new-v20 what-s-new-v2-0 use use-1 use_1 use-2 Use run--more-snake_case run-more-snake_case run-more-snake-case café-ünï cafe-uni 日本語 _1 1-first-step _1-first-step first-step a---b a-b c--c c-c own pinned pinned-own by-hand nowhere';

const anchorsOf = (page: string) =>
  ANCHORS.split(' ')
    .map((it) => `${page}#${it}`)
    .join('\n');
const tea = (pinned = '## Pinned {#own}') => `# Tea\n\n${HEADINGS}${pinned}\n\n<a id="by-hand"></a>\n`;
const matter = (more = '') => `---\ntitle: Page\n${more}\n---\n\n## Part\n\n`;

const mkdocs = (config: string): Sample => ({
  command: ['mkdocs', 'build', '--quiet'],
  output: 'site',
  base: '/tool/',
  files: {
    'mkdocs.yml': `INHERIT: base.yml\nsite_name: Site\n${config}`,
    'base.yml':
      'site_url: https://example.com/tool/\ndocs_dir: pages\nmarkdown_extensions:\n  attr_list: {}\n',
    'OUTSIDE.md': '# Outside\n',
    'pages/index.md': '# Home\n\n',
    'pages/pot.svg': PICTURE,
    'pages/guide/README.md': '# Guide\n\n',
    'pages/guide/tea.md': tea(),
    'pages/guide/water.md': '# Water\n\n#Cramped\n\n',
    'pages/bare/only.md': '# Only\n',
  },
  from: ['pages/guide/README.md', 'pages/guide/water.md'],
  links: `tea.md\n./tea.md\n../index.md\nREADME.md\ngone.md\n../../OUTSIDE.md\n../bare/\n../bare/only.md\n../gone/\n/tool/guide/tea\n/tool/guide/gone/\n/tool/
    water.md#cramped\n!../pot.svg\n!pot.svg\n!/tool/pot.svg\n<../pot.svg\n<tea.md\n../tea\ntea\n${anchorsOf('tea.md')}`,
});

const hugo = (more: string): Sample => ({
  command: ['hugo', '--quiet'],
  output: 'public',
  files: {
    'hugo.toml': `baseURL = 'https://example.com/'\nrefLinksErrorLevel = 'WARNING'\nrefLinksNotFoundURL = '/not-found'\n[permalinks]\nposts = '/:year/:month/:slug/'\n${more}[markup.goldmark.renderer]\nunsafe = true\n`,
    'layouts/single.html': '<main>{{ .Content }}</main>',
    'layouts/list.html': '<main>{{ .Content }}</main>',
    'static/img/pot.svg': PICTURE,
    'content/docs/_index.md': matter(),
    'content/docs/tea.md': matter() + tea(),
    'content/docs/Hot Water.md': matter(),
    'content/docs/named.md': matter('slug: by-slug\naliases: [/docs/former/]'),
    'content/docs/placed.md': "+++\nurl = '/docs/by/url/'\n+++\n",
    'content/docs/cups/index.md': matter(),
    'content/docs/cups/cup.svg': PICTURE,
    'content/docs/bare/only.md': matter(),
    'content/posts/first.md': matter('date: 2020-03-04\nslug: hello'),
  },
  from: ['content/docs/_index.md', 'content/docs/Hot Water.md', 'content/docs/cups/index.md'],
  links: `/\n/docs/\n/docs/tea/\n/docs/tea\n/docs/Tea/\n../tea/\ntea/\ntea.md\n/docs/hot-water/\n/docs/named/\n/docs/by-slug/\n/docs/former/\n/docs/by/url/\n/docs/placed/
      /docs/bare/\n/posts/\n/posts/first/\n/2020/03/hello/\n/gone/\n!/img/pot.svg\n!/img/gone.svg\n!cup.svg\n!/docs/cups/cup.svg
      {{< ref "/docs/tea.md" >}}\n{{< relref "tea#use" >}}\n{{< ref "tea.md#nowhere" >}}\n{{< ref "only" >}}\n{{< ref "/docs/cups" >}}\n{{< ref "/docs/gone" >}}\n{{< ref "/posts" >}}\n${anchorsOf('/docs/tea/')}`,
});

export const samples: Record<string, Sample> = {
  MkDocs: mkdocs(''),
  'MkDocs with flat addresses and anchors in any script': mkdocs(
    'use_directory_urls: false\nmarkdown_extensions:\n  toc:\n    slugify: !!python/name:markdown.extensions.toc.slugify_unicode\n',
  ),
  'MkDocs without attr_list': mkdocs('markdown_extensions: [tables]\n'),

  VitePress: {
    command: ['vitepress', 'build'],
    output: '.vitepress/dist',
    base: '/tool/',
    files: {
      '.vitepress/config.mts':
        "import { shared } from './shared';\nexport default { ...shared, base: '/tool/', ignoreDeadLinks: true, mpa: true };\n",
      '.vitepress/shared.ts':
        "export const shared = { srcDir: 'pages', rewrites: { 'packages/:name/intro.md': ':name/index.md' } };\n",
      'pages/index.md': '# Home\n\n',
      'pages/public/img/pot.svg': PICTURE,
      'pages/guide/index.md': '# Guide\n\n',
      'pages/guide/tea.md': tea(),
      'pages/guide/notes.csv': '',
      'pages/bare/only.md': '# Only\n',
      'pages/packages/kettle/intro.md': '# Kettle\n\n',
    },
    from: ['pages/guide/index.md', 'pages/packages/kettle/intro.md'],
    links: `./tea\n./tea.md\ntea.html\n../guide/tea.md\n/guide/tea\n/guide/tea.md\n/guide/\n/guide/index.md\n/guide/gone\n/bare/\n/bare/only\n../index.md\n/
      /kettle/\n/packages/kettle/intro\n!/img/pot.svg\n./notes.csv\n${anchorsOf('/guide/tea')}`,
  },

  Hugo: hugo(''),
  "Hugo with its own render hooks, and Blackfriday's anchors": hugo(
    "[languages.en]\nweight = 1\n[markup.goldmark.parser]\nautoIDType = 'blackfriday'\n",
  ),

  Jekyll: {
    command: ['jekyll', 'build', '--quiet'],
    output: '_site',
    base: '/tool/',
    files: {
      '_config.yml':
        'baseurl: /tool\npermalink: pretty\ncollections:\n  recipes:\n    output: true\n  hidden: {}\n',
      'index.md': matter(),
      'img/pot.svg': PICTURE,
      'docs/index.md': matter(),
      'docs/tea.md': matter() + tea(),
      'docs/water.md': matter(),
      'docs/placed.md': matter('permalink: /by/permalink.html'),
      'about.html': '---\ntitle: About\n---\n',
      '_recipes/green.md': matter(),
      '_hidden/secret.md': matter(),
      '_posts/2020-03-04-hello.md': matter('categories: [news]'),
    },
    from: ['docs/index.md', 'docs/water.md', '_recipes/green.md'],
    links: `/tool/\n/tool/docs/tea/\n../tea/\ntea\n/tool/docs/placed/\n/tool/by/permalink.html\n/tool/about/\n/tool/recipes/green/\n/tool/hidden/secret/
      /tool/news/2020/03/04/hello/\n/tool/2020/03/04/hello/\n!../img/pot.svg\n!/tool/img/pot.svg\n{{ site.baseurl }}/docs/tea/\n{{ site.baseurl }}/docs/gone/
      {{ '/docs/water/' | relative_url }}\n!{{ "/img/gone.svg" | relative_url }}\n{{ site.baseurl }}{% link docs/tea.md %}#use\n{{ site.baseurl }}{% link docs/tea.md %}#nowhere
      {{ site.baseurl }}{% post_url 2020-03-04-hello %}\n${anchorsOf('/tool/docs/tea/')}`,
  },

  mdBook: {
    command: ['mdbook', 'build'],
    output: 'book',
    base: '/tool/',
    files: {
      'book.toml':
        '[book]\nsrc = "pages"\n[output.html]\nsite-url = "/tool/"\n[output.html.redirect]\n"/former.html" = "start.html"\n',
      'pages/SUMMARY.md':
        '# Summary\n\n- [Start](start.md)\n- [Guide](guide/README.md)\n  - [Tea](./guide/tea.md)\n',
      'pages/start.md': '# Start\n\n',
      'pages/pot.svg': PICTURE,
      'pages/guide/README.md': '# Guide\n\n',
      'pages/guide/tea.md': tea(),
      'pages/guide/unlisted.md': '# Unlisted\n',
    },
    from: ['pages/guide/README.md'],
    links: `tea.md\ntea.html\n../start.md\n../index.html\nindex.md\nREADME.md\n./\nunlisted.md\ngone.html\n../former.html\n../print.html\n/tool/start.html\n/tool/gone.html
      !../pot.svg\n!pot.svg\n<tea.html\n${anchorsOf('tea.md')}`,
  },

  'Sphinx with MyST': {
    command: ['sphinx-build', '--quiet', '.', '_build'],
    output: '_build',
    files: {
      'conf.py': 'extensions = [\n    "myst_parser",  # Markdown\n]\nmyst_heading_anchors = 2\n',
      'index.md': '# Home\n\n',
      'pot.svg': PICTURE,
      'data.csv': '',
      'old.rst': '.. _in-rst:\n\nOld\n===\n',
      'guide/tea.md': tea('(own)=\n## Pinned\n\n### Deep, deeper & on'),
      'guide/water.md': '# Water\n\n## Here\n\n',
    },
    from: ['index.md', 'guide/water.md'],
    links: `tea.md\ntea\nguide/tea.md\n/guide/tea.md\n/guide/tea\n/old.rst\n/gone.md\n/data.csv\n/gone.csv\n#own\nown\n#in-rst\n#no-label\nno-label\n#here\nproject:/old.rst
      !/pot.svg\n!pot.svg\n/guide/tea.md#deep-deeper-on\n/guide/tea.md#deep-deeper--on\n${anchorsOf('/guide/tea.md')}`,
  },
};
