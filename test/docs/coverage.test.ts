import { expect, test } from '@jest/globals';
import { describeCoverage, toSarif } from '@steward/docs-scan';
import { brief, fence, folderOf, lines } from './folder';

/** Each link that is not sound, with its kind of finding or the code of its reason. */
async function verdicts(files) {
  const { findings, unchecked } = await folderOf(files).scan({ only: ['links'] });
  return Object.fromEntries(
    [...findings, ...unchecked].map(({ target, kind, code }) => [target, kind ?? code]),
  );
}
const links = (...targets) => targets.map((it) => `[a](${it})\n\n`).join('');
const titled = (text = '', more = '') => `---\ntitle: Page\n${more}---\n\n${text}`;
const starlight = (options = '', more = '') =>
  `import docs from '@astrojs/starlight';\nimport api from 'some-api-pages';\nexport default defineConfig({ ${more} integrations: [docs({ ${options} })] });`;

test('every link is counted once, in each form of the report', async () => {
  const report = await folderOf({
    'README.md': `# Top\n\n${links('#top', 'gone.md', '{{ url }}', 'guide.rst#part', 'https://example.com')}`,
    'guide.rst': '',
    'vendor/lib/README.md': links('gone.md'),
  }).scan();

  expect(report).toMatchObject({ pages: 1, links: { sound: 1, broken: 1, unchecked: 2 } });
  expect(describeCoverage(report)).toBe(
    'Links: 1 sound, 1 broken, 2 unchecked. 2 could not be checked: 1 template, 1 unreadable. Pages left out: 1 vendored.',
  );
  expect(toSarif(report).runs[0]).toMatchObject({
    properties: { links: report.links, unchecked: { template: 1, unreadable: 1 } },
    invocations: [
      {
        toolExecutionNotifications: [
          { descriptor: { id: 'template' } },
          { descriptor: { id: 'unreadable' } },
        ],
      },
    ],
  });
});

test.each([
  [
    'a generator that is not known',
    {
      'site/_quarto.yml': '',
      'site/run.md': '## Flags',
      'site/deep/pic.png': '',
      'site/page.md': links(
        'run.md#flags',
        'run.md#other',
        '/run',
        'run.html',
        'gone.md',
        'pic.png',
        'lost.png',
      ),
      '.claude/skill.md': `---\nname: skill\n---\n${links('#none')}`,
    },
    {
      'run.md#other': 'unknown-generator',
      '/run': 'unknown-generator',
      'run.html': 'unknown-generator',
      'pic.png': 'unknown-generator',
      'gone.md': 'broken-link',
      'lost.png': 'broken-link',
      '#none': 'broken-anchor',
    },
  ],
  [
    'plain pages whose links are all addresses',
    {
      ...Object.fromEntries(['a', 'b', 'c', 'd', 'e'].map((it) => [`wiki/${it}.md`, links(it)])),
      'README.md': links('wiki/a'),
    },
    {
      ...Object.fromEntries(['a', 'b', 'c', 'd', 'e'].map((it) => [it, 'unknown-generator'])),
      'wiki/a': 'broken-link',
    },
  ],
  [
    'a configuration that is spread over files, functions and constants',
    {
      '.vitepress/config.ts':
        "import { make } from './make.js';\nconst top = 'web';\nexport default defineConfig(async () => make(`${top}/src`) satisfies Config);",
      '.vitepress/make.ts':
        'export function make(srcDir: string) { const all = { srcDir }; return { ...all }; }',
      'web/src/a.md': links('/a', '/b'),
    },
    { '/b': 'broken-link' },
  ],
  ...[
    'export default { srcDir: process.env.SOURCE }',
    "import base from 'a-theme';\nexport default { extends: base }",
    'const config = {};\nconfig.rewrites = find();\nexport default config',
    'export default { rewrites: (id) => id.slice(3) }',
    'export default {',
  ].map((config) => [
    config,
    { '.vitepress/config.js': config, 'a.md': links('./a', '/b') },
    { '/b': 'computed-config' },
  ]),
  [
    'MkDocs with a plugin that is not known, and anchors by its own rule',
    {
      'mkdocs.yml':
        'plugins: [search, gen-pages]\nmarkdown_extensions:\n  - attr_list\n  - toc:\n      slugify: !!python/name:own.slug\n',
      'docs/a.md': `## Part\n## Set {#own}\n${links('a.md', 'b.md', '#part', '#own')}`,
    },
    { 'b.md': 'made-by-build', '#part': 'computed-config' },
  ],
  [
    "MkDocs with PyMdown's anchors, redirects and includes",
    {
      'mkdocs.yml': lines(
        'plugins:\n  - redirects:\n      redirect_maps: { old.md: a.md }',
        'markdown_extensions:\n  - toc:\n      slugify: !!python/object/apply:pymdownx.slugs.slugify\n        kwds: { case: lower }',
      ),
      'docs/a.md': `## Thé & Co\n${links('#thé--co', '#the-co', '../old/', 'b.md#any', 'c.md#none', '/other/site/')}`,
      'docs/b.md': '--8<-- "CHANGELOG.md"',
      'docs/c.md': fence('text', '--8<-- "code.py"'),
      'CHANGELOG.md': links('a.md', 'lost.md'),
    },
    {
      '#the-co': 'broken-anchor',
      'b.md#any': 'made-by-build',
      'c.md#none': 'broken-anchor',
      '/other/site/': 'elsewhere',
      'a.md': 'template',
      'lost.md': 'broken-link',
    },
  ],
  [
    'what git ignores, a script makes, or the host redirects',
    {
      'docusaurus.config.js': 'module.exports = {}',
      '.gitignore': '/docs/cli/\n*.html\n',
      Makefile: 'news:\n\tcp NEWS docs/news.md\n',
      'static/_redirects': '/docs/v1/* /docs/:splat\n/* /404 404\n',
      'docs/a.md': links('cli/run.md', '/docs/cli/stop', 'news.md', '/docs/v1/a', '/docs/b'),
    },
    {
      'cli/run.md': 'made-by-build',
      '/docs/cli/stop': 'made-by-build',
      'news.md': 'made-by-build',
      '/docs/v1/a': 'elsewhere',
      '/docs/b': 'broken-link',
    },
  ],
  [
    "Docusaurus's versions, translations, second docs, blog and components",
    {
      'docusaurus.config.js':
        "module.exports = { plugins: [['@docusaurus/plugin-content-docs', { id: 'b', path: 'team', routeBasePath: 'us' }]] }",
      'versions.json': '["2", "1"]',
      'versioned_docs/version-2/two.md': '## Part',
      'versioned_docs/version-1/one.md': '',
      'team/who.mdx': '<People />',
      'blog/2020-01-02-hi.md': '',
      'i18n/fr/docusaurus-plugin-content-docs/version-2/two.md': `## Partie\n${links('/docs/two#partie')}`,
      'docs/new.md': links(
        '/docs/two#part',
        '/docs/1/one',
        '/docs/next/new',
        '/docs/new',
        '/us/who#ann',
        '/blog/2020/01/02/hi',
        '/blog/bye',
        '/docs/tags/x',
      ),
    },
    {
      '/docs/new': 'broken-link',
      '/us/who#ann': 'made-by-build',
      '/blog/bye': 'broken-link',
      '/docs/tags/x': 'made-by-build',
    },
  ],
  [
    'Starlight',
    {
      'astro.config.mjs': starlight(
        'locales: { root: {}, de: {} }',
        "base: '/x', redirects: { '/was': '/x/' },",
      ),
      'public/a.svg': '',
      'src/pages/team/[name].astro': '',
      'src/content/docs/My Page.md': titled('## Part'),
      'src/content/docs/b.mdx': titled(
        `${links('/x/my-page/#part', '../my-page/#_top', '/x/de/my-page/', '/x/own/', '/x/b/', '/x/a.svg', '/x/was', '/x/team/ann', '/my-page/')}<LinkCard href="/x/gone/" />`,
        'slug: own\n',
      ),
    },
    {
      '/x/b/': 'broken-link',
      '/x/gone/': 'broken-link',
      '/x/was': 'elsewhere',
      '/x/team/ann': 'made-by-build',
      '/my-page/': 'elsewhere',
    },
  ],
  [
    'text that a build puts into a site',
    {
      'mkdocs.yml': '',
      'docs/a.md': '',
      'parts/b.md': links('a.md', '/a/', 'c.md'),
      'parts/README.md': links('./a.md'),
    },
    { 'a.md': 'template', '/a/': 'template', 'c.md': 'broken-link', './a.md': 'broken-link' },
  ],
  [
    'a plain page among pages for a generator',
    {
      'c/a.mdx': '',
      'c/b.md': links('a', '#x'),
      'c/README.md': links('#y'),
      'c/d.mdx': '',
      'notes/a.md': links('/pricing', '/notes/b'),
    },
    {
      a: 'unknown-generator',
      '#x': 'unknown-generator',
      '#y': 'broken-anchor',
      '/pricing': 'template',
      '/notes/b': 'broken-link',
    },
  ],
  [
    "another tool's output, and a file that Sphinx includes",
    {
      'a/book.toml': '',
      'a/src/a.md': links('kettle/struct.Pot.html', 'guide/b.md'),
      'b/conf.py': "extensions = ['myst_parser']",
      'b/a.md': fence('{include} ../README.md', ''),
      'README.md': '',
    },
    { 'kettle/struct.Pot.html': 'made-by-build', 'guide/b.md': 'broken-link' },
  ],
  [
    "Hugo's mounts and languages",
    {
      'config/_default/hugo.yaml': 'baseURL: /\nlanguages: { en: {}, fr: {} }',
      'config/_default/module.yaml': lines(
        'mounts:',
        '- { source: text, target: content/docs, sites: { matrix: { languages: [en, fr] } } }',
        '- { source: NEWS.md, target: content/docs/news.md }',
      ),
      'NEWS.md': '',
      'text/a.md': titled(links('/docs/a/', '/fr/docs/a/', '/fr/docs/b/', '/docs/news/')),
    },
    { '/fr/docs/b/': 'broken-link', '/docs/news/': 'made-by-build' },
  ],
  [
    'Starlight with a plugin that is not known',
    {
      'astro.config.mjs': starlight('plugins: [api()]'),
      'src/content/docs/a.md': titled(links('/a/', '/api/run/')),
    },
    { '/api/run/': 'made-by-build' },
  ],
  [
    "Nextra's app router and content folder",
    {
      'next.config.mjs':
        "import nextra from 'nextra';\nconst wrap = nextra({ contentDirBasePath: '/docs' });\nexport default wrap({ async redirects() { return [{ source: '/v1/:rest*' }]; } });",
      'app/docs/[[...mdxPath]]/page.jsx': '',
      'app/(site)/about/page.mdx': '## Who we are [#us]',
      'content/index.mdx': '',
      'content/a.mdx': links('/docs', './a.mdx', '/about#us', '/about#who-we-are', '/a', '/v1/a'),
    },
    { '/about#who-we-are': 'broken-anchor', '/a': 'broken-link', '/v1/a': 'elsewhere' },
  ],
  [
    "MyST's roles and directives",
    {
      'conf.py': "extensions = ['myst_parser']",
      'a.md': lines(
        '(start)=\n# A\n',
        '{doc}`a` {doc}`Text <b>` {ref}`start` {ref}`end`\n',
        fence('{note}', '[a](c.md)'),
        fence('{figure} d.png', ''),
        '% [a](e.md)',
      ),
    },
    { b: 'broken-link', end: 'broken-anchor', 'c.md': 'broken-link', 'd.png': 'broken-link' },
  ],
  [
    "Jekyll's tags, code and plain pages",
    {
      '_config.yml': 'repo: https://example.com/r',
      'src/main.c': '',
      'README.md': links('src', 'src/lost.c'),
      'a.md': titled(
        `${links('{% link b.md %}', '{{ site.repo }}/x', '{{ page.next }}')}{% highlight md %}\n[a](c.md)\n{% endhighlight %}\n<p>Text</p>\n` +
          '\n<div>\n</div>\n' +
          fence('md', '\n[a](d.md)'),
      ),
    },
    { '{% link b.md %}': 'broken-link', '{{ page.next }}': 'template', 'src/lost.c': 'broken-link' },
  ],
  [
    'JavaScript in MDX, and a fragment that is no escape',
    {
      'a.mdx': '<Demo html={`\n\n<img src="x.png">\n`} />\n\n-   ```md\n    [a](y.md)\n    ```\n\n[a](z.md)',
      'README.md': `<a name="50%25"></a>\n\n${links('#50%25')}`,
    },
    { 'z.md': 'broken-link' },
  ],
])('%s', async (_, files, expected) => {
  expect(await verdicts(files)).toEqual(expected);
});

test('a site most of whose links lead nowhere was not understood', async () => {
  const gone = Array.from({ length: 40 }, (_, index) => `/made/${index}`);
  const scan = async (sound) =>
    (
      await folderOf({
        '.vitepress/config.js': 'export default {}',
        'a.md': links(...gone, ...Array(sound).fill('/a')),
      }).scan()
    ).links;

  expect(await scan(10)).toEqual({ sound: 10, broken: 0, unchecked: 40 });
  expect(await scan(100)).toEqual({ sound: 100, broken: 40, unchecked: 0 });
});

test("tests' inputs, vendored and generated pages are left out, unless they are asked for", async () => {
  const broken = links('gone.md');
  const kept = ['README.md', 'docs/tests/writing.md', 'test/README.md'];
  const folder = folderOf({
    ...Object.fromEntries(
      [
        ...kept,
        'test/cases/a.md',
        'src/__fixtures__/README.md',
        'pkg/testdata/a.md',
        'third_party/x/a.md',
        'copied/a.md',
      ].map((it) => [it, broken]),
    ),
    '.gitattributes': 'copied/** linguist-vendored\ndocs/** linguist-vendored\n',
    'api.md': `<!-- Code generated by a tool. DO NOT EDIT. -->\n${broken}`,
    'people.md': `<!-- ALL-CONTRIBUTORS-LIST:START - Keep -->\n${broken}<!-- ALL-CONTRIBUTORS-LIST:END -->`,
    'toc.md': `<!-- START doctoc generated TOC -->\n<!-- DON'T EDIT THIS SECTION -->\n# The code generated here\n${broken}`,
  });
  await folder.commit();
  const filesOf = ({ findings }) => findings.map(({ file }) => file);

  const report = await folder.scan();

  expect(filesOf(report)).toEqual([...kept, 'toc.md']);
  expect(report).toMatchObject({ pages: 5, leftOut: { tests: 3, vendored: 2, generated: 1 } });
  expect(filesOf(await folder.scan({}, 'test/cases'))).toEqual(['a.md']);
  expect(filesOf(await folder.scan({ ignore: ['!api.md', '!copied'] }))).toEqual(
    expect.arrayContaining(['api.md', 'copied/a.md']),
  );
});

test.each([
  [{ '_config.yml': '' }, '', '{% link old.md %}#part', '{% link new/place.md %}#part'],
  [
    { '_config.yml': 'permalink: pretty' },
    '',
    "{{ '/old/' | relative_url }}",
    "{{ '/new/place/' | relative_url }}",
  ],
  [
    { 'hugo.toml': "baseURL = '/'" },
    'content/',
    '{{< ref "/old.md#part" >}}',
    '{{< ref "/new/place.md#part" >}}',
  ],
  [{ 'hugo.toml': "baseURL = '/'" }, 'content/', '../old/', '../new/place/'],
  [
    { 'astro.config.mjs': starlight('', "base: '/x',") },
    'src/content/docs/',
    '/x/old/#part',
    '/x/new/place/#part',
  ],
  [{ 'book.toml': '', 'src/SUMMARY.md': links('page.md', 'new/place.md') }, 'src/', 'old.md', 'new/place.md'],
  [{ 'conf.py': "extensions = ['myst_parser']" }, '', 'old.md', 'new/place.md'],
])('under %j, a move is followed in %s%s', async (config, top, link, repaired) => {
  const folder = folderOf({
    ...config,
    [`${top}old.md`]: titled('## Part'),
    [`${top}page.md`]: titled(links(link)),
  });
  await folder.commit();
  await folder.move(`${top}old.md`, `${top}new/place.md`);

  expect(await folder.findings({ fix: true })).toEqual([]);

  expect(folder.read(`${top}page.md`)).toBe(titled(links(repaired)));
});

test('a link is not led to a page that lacks its anchor, or that only shares a template', async () => {
  const template = 'A line that every page has.\n'.repeat(6);
  const folder = folderOf({
    'a.md': links('old.md#setup', 'red.md'),
    'old.md': '# Old',
    'red.md': `${template}Red is the colour of a ripe tomato, and of a fire engine.\n`,
  });
  await folder.commit();
  await folder.move('old.md', 'new.md');
  await folder.git('rm', '--quiet', 'red.md');
  await folder.commit({
    'blue.md': `${template}The sky and the sea are blue on most fine days in summer.\n`,
  });

  expect(await folder.findings({ fix: true })).toEqual([
    'a.md:1 broken-link old.md#setup',
    'a.md:3 broken-link red.md',
  ]);
});

test.each([[undefined], [['format']]])(
  'a fix that would break a link on another page is not made (%j)',
  async (only) => {
    const files = {
      '.markdownlint.json': '{"default": false, "no-trailing-punctuation": {"punctuation": "s"}}',
      'a.md': '# Limits\n',
      'b.md': links('a.md#limits'),
      'c.md': '# Others\n',
    };
    const folder = folderOf(files);

    const { fixed, findings, unchecked } = await folder.scan({ fix: true, only });

    expect(fixed.map(({ file }) => file)).toEqual(['c.md']);
    expect(findings.map(brief)).toEqual(['a.md:1 format no-trailing-punctuation']);
    expect(unchecked).toMatchObject([{ code: 'fix-not-made', file: 'a.md' }]);
    expect(['a.md', 'b.md'].map(folder.read)).toEqual([files['a.md'], files['b.md']]);
  },
);

test("a moved page's image is not given the path of a folder that the site serves at its top", async () => {
  const folder = folderOf({
    'hugo.toml': "baseURL = '/'\n[languages.en]",
    'static/logo.svg': '',
    'content/a.md': titled('![a](../logo.svg)'),
  });
  await folder.commit();
  await folder.move('content/a.md', 'content/about/a.md');

  expect(await folder.findings()).toEqual(['content/about/a.md:5 broken-link ../logo.svg']);
});
