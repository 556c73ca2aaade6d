import { expect, test } from '@jest/globals';
import { folderOf, lines, linkFindings } from './folder';

test('MkDocs', async () => {
  const files = {
    'mkdocs.yml':
      'site_url: https://example.com/tool/\ndocs_dir: "site"\nemoji: !!python/name:a.b\nmarkdown_extensions: [attr_list]\n',
    'site/index.md': '',
    'site/logo.png': '',
    'site/api.md': '::: tool.module',
    'site/guide/setup.md': lines(
      '# Café & bar',
      '## Own {#own}',
      '## Spaced {: .big #spaced }',
      '## Use',
      '## Use',
      '## 中文',
    ),
    'site/guide/page.md': lines(
      '[a](setup.md#cafe-bar) [a](../setup/#own) [a](/tool/guide/setup/#spaced) [a](setup.md#use_1) [a](setup.md#_1)',
      '[a](../../) ![a](../logo.png) <img src="../../logo.png"> [a](../api.md#tool.module.run)\n',
      '[a](setup.md#café--bar) [a](setup.md#spaced-big) [a](../gone/) <img src="../logo.png">\n',
      '!!! note "Title"\n\n    [a](gone.md)\n\n        [code](gone.md)',
    ),
  };

  expect(await linkFindings(files)).toEqual([
    'site/guide/page.md:4 broken-anchor setup.md#café--bar -> setup.md#cafe-bar',
    'site/guide/page.md:4 broken-anchor setup.md#spaced-big',
    'site/guide/page.md:4 broken-link ../gone/',
    'site/guide/page.md:4 broken-link ../logo.png',
    'site/guide/page.md:8 broken-link gone.md',
  ]);
});

test('Docusaurus', async () => {
  const files = {
    'web/docusaurus.config.ts':
      "export default { baseUrl: '/tool/', presets: [['classic', { docs: { routeBasePath: 'manual' }, blog: { path: 'blog' } }]], plugins: [['client-redirects', { redirects: [{ from: '/manual/old' }] }]] }",
    'web/static/img/a.png': '',
    'web/src/pages/about.tsx': '',
    'web/docs/01-start/index.md': '',
    'web/docs/01-start/02-install.md': '## Install it {#own}\n## Other {/* #commented */}',
    'web/docs/01-start/named.md': '---\nid: by-id\n---',
    'web/docs/slugged.mdx': '---\nslug: "/a/b"\n---',
    'web/docs/01-start/page.md': lines(
      '[a](./02-install.md#own) [a](install#commented) [a](/manual/start/by-id) [a](/tool/manual/a/b) [a](/manual/start/)',
      '[a](slugged.mdx) [a](/about) ![a](/img/a.png) ![a](@site/static/img/a.png) [a](/blog/post) [a](/manual/category/x) [a](/manual/old)\n',
      '[a](./02-install.md#install-it) [a](/manual/slugged) [a](named) ![a](/img/gone.png) [a](./slugged.mdx)',
    ),
  };

  expect(await linkFindings(files)).toEqual(
    [
      'broken-anchor ./02-install.md#install-it',
      'broken-link /manual/slugged',
      'broken-link named',
      'broken-link /img/gone.png',
      'broken-link ./slugged.mdx',
    ].map((finding) => `web/docs/01-start/page.md:4 ${finding}`),
  );
});

test('VitePress', async () => {
  const files = {
    'docs/.vitepress/config.mts': 'export default {}',
    'docs/public/a.png': '',
    'docs/guide/index.md': "## 1. What's new?\n## Title {#own}",
    'docs/bare/only.md': '',
    'docs/page.md': lines(
      '[a](./guide/#_1-what-s-new) [a](/guide/index.html#own) [a](bare/only) [a](/bare/only.md) ![a](/a.png)\n',
      '[a](/guide/#title) [a](/gone) [a](bare/)',
    ),
    'README.md': '[a](docs/guide/index.md#1-whats-new) [a](docs/page)',
  };

  expect(await linkFindings(files)).toEqual([
    'README.md:1 broken-link docs/page',
    'docs/page.md:3 broken-anchor /guide/#title',
    'docs/page.md:3 broken-link /gone',
    'docs/page.md:3 broken-link bare/',
  ]);
});

test('docsify', async () => {
  const files = {
    'docs/index.html': '<script>window.$docsify = {}</script>',
    'docs/README.md': '',
    'docs/api.md': '## `redact` (Array | Object)\n## Title :id=own',
    'docs/deep/a.png': '',
    'docs/deep/page.md': lines(
      '[a](/) [a](api) [a](api.md?id=redact-array-object) [a](#/api?id=own) ![a](a.png ":size=10")\n',
      '[a](api?id=title) [a](#/gone) [a](/API)',
    ),
  };

  expect(await linkFindings(files)).toEqual([
    'docs/deep/page.md:3 broken-anchor api?id=title',
    'docs/deep/page.md:3 broken-link #/gone',
    'docs/deep/page.md:3 broken-link /API -> /api',
  ]);
});

test.each([
  ['docs/.vitepress/config.js', '/old', '/new/place'],
  ['docs/.vitepress/config.js', './old.html', './new/place.html'],
  ['mkdocs.yml', '../old/', '../new/place/'],
  ['docusaurus.config.js', '/docs/old', '/docs/new/place'],
])('under %s, %s is repaired in its own style', async (config, link, repaired) => {
  const folder = folderOf({
    [config]: config.endsWith('js') ? 'export default {}' : '',
    'docs/old.md': '# Old',
    'docs/page.md': `[a](${link})`,
  });
  await folder.commit();
  await folder.move('docs/old.md', 'docs/new/place.md');

  expect(await folder.findings({ fix: true })).toEqual([]);

  expect(folder.read('docs/page.md')).toBe(`[a](${repaired})`);
});

test('a Docusaurus address is repaired to an address, and no link is led out of a site', async () => {
  const folder = folderOf({
    'a/docusaurus.config.js': 'module.exports = {}',
    'a/docs/old.md': '# Old',
    'a/docs/page.md': '<Link to="/docs/old">a</Link> [a](old)',
    'b/mkdocs.yml': '',
    'b/docs/help.md': '# Help',
    'b/docs/page.md': '[a](help.md) [a](../HELP.md)',
  });
  await folder.commit();
  await folder.move('a/docs/old.md', 'a/docs/02-new.md');
  await folder.move('b/docs/help.md', 'b/HELP.md');

  expect(await folder.findings()).toEqual([
    'a/docs/page.md:1 broken-link /docs/old -> /docs/new',
    'a/docs/page.md:1 broken-link old -> new',
    'b/docs/page.md:1 broken-link help.md',
    'b/docs/page.md:1 broken-link ../HELP.md',
  ]);
});

test("icons, attribute lists, Markdown in tags and categories' addresses are understood", async () => {
  const files = {
    'a/mkdocs.yml': 'markdown_extensions: [extra]',
    'a/docs/a.md':
      '## :material-home: Home\n## Cls {: id="q" }\n[a](#home) [a](#q)\n\n<div markdown>\n- [a](gone.md)\n</div>',
    'b/docusaurus.config.js': 'module.exports = {}',
    'b/docs/g/_category_.json': '{"link": {"slug": "/all"}}',
    'b/docs/a.md': '---\n\nslug: /own # why\n---\n[a](/docs/all) [a](/docs/own)',
  };

  expect(await linkFindings(files)).toEqual(['a/docs/a.md:6 broken-link gone.md']);
});
