import { statSync, chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { brief, folderOf, lines } from './folder';

const guide = (heading = 'Setting up') =>
  lines('# Guide', `## ${heading}`, 'Run the installer, and then log in.', '## Limits', 'None are known.');

test('moves and renamed headings are followed through history, in every kind of link', async () => {
  const page = (path, anchor, folder) =>
    lines(
      `[old/guide.md](${path}#${anchor} "old/guide.md") \`[a](old/guide.md)\` [a](./${path}) [a](/${path})`,
      `<a href='${path}'>a</a> [a][r] [a](${folder}/)`,
      '',
      `[r]: <${path}?plain=1>`,
      '',
      '| a | b |',
      '|-|-|',
      `| [a](${path}) | x \\| [a](${path}#limits) |`,
    );
  const folder = folderOf({
    'README.md': page('old/guide.md', 'setting-up', 'images'),
    'old/guide.md': guide(),
    'images/a.svg': '<svg/>',
  });
  await folder.commit();
  await folder.commit({ 'old/guide.md': guide('Getting ready') });
  await folder.move('old/guide.md', 'middle.md');
  await folder.commit({ 'middle.md': guide('Installing') });
  await folder.move('middle.md', 'docs/the guide (new).md');
  await folder.move('images', 'assets');

  const { fixed, findings } = await folder.scan({ fix: true });

  expect(findings).toEqual([]);
  expect(fixed).toHaveLength(8);
  expect(folder.read('README.md')).toBe(page('docs/the%20guide%20%28new%29.md', 'installing', 'assets'));
  expect(await folder.scan({ fix: true })).toMatchObject({ fixed: [], findings: [] });
});

test("a moved page's own links are repaired, also before the move is committed", async () => {
  const folder = folderOf({
    'a.md': '# A\n\n[a](b.md) ![a](img/x.png)\n',
    'b.md': '# B',
    'img/x.png': 'x',
    'deep/er/keep': '',
  });
  await folder.commit();
  await folder.git('mv', 'a.md', 'deep/er/a.md');

  expect(await folder.findings()).toEqual([
    'deep/er/a.md:3 broken-link b.md -> ../../b.md',
    'deep/er/a.md:3 broken-link img/x.png -> ../../img/x.png',
  ]);
});

test('nothing is changed where more than one answer is possible', async () => {
  const page = lines(
    '[a](deleted.md) [a](guide.md#setting-up) [a](myfile.md) [a](guide.md#ab) [a](empty.md) [a](guide.md#limit)',
  );
  const folder = folderOf({
    'README.md': page,
    'deleted.md': 'Gone for good',
    'guide.md': guide(),
    'my-file.md': 'a',
    'my_file.md': 'b',
    'empty.md': '',
  });
  await folder.commit();
  await folder.git('rm', '--quiet', 'deleted.md', 'empty.md');
  await folder.commit({
    'guide.md': lines(
      '# Guide',
      '## Pricing',
      'It costs nothing.',
      '## Limits',
      'None are known.',
      '## A-B',
      '## A_B',
    ),
    'other/deleted.md': 'Something else',
    '.keep': '',
  });

  const { fixed, findings } = await folder.scan({ fix: true });

  expect(fixed).toEqual([]);
  expect(findings.map(({ target }) => target)).toEqual([
    'deleted.md',
    'guide.md#setting-up',
    'myfile.md',
    'guide.md#ab',
    'empty.md',
    'guide.md#limit',
  ]);
  expect(folder.read('README.md')).toBe(page);
});

const text = (path, hashes) =>
  `---\ntitle: é\n---\n${hashes}Title\n\n\t\n- é \u00a0[a](${path})  \n  [a](${path})`;
test.each([
  ['CRLF', (it) => Buffer.from(it.replaceAll('\n', '\r\n'))],
  ['CR', (it) => Buffer.from(it.replaceAll('\n', '\r'))],
  ['mixed line ends and a byte order mark', (it) => Buffer.from(`\uFEFF${it.replace('\n\n', '\r\n\n')}`)],
  ['Latin-1', (it) => Buffer.from(it, 'latin1')],
  ['UTF-16', (it) => Buffer.from(`\uFEFF${it}`, 'utf16le')],
  ['big-endian UTF-16', (it) => Buffer.from(`\uFEFF${it}`, 'utf16le').swap16()],
])('a fix in a page with %s changes only its own bytes', async (_, save) => {
  const folder = folderOf({ 'a.md': save(text('Read_Me.md', '##')), 'read-me.md': '' });
  chmodSync(join(folder.dir, 'a.md'), 0o640);

  const { fixed, findings } = await folder.scan({ fix: true });

  expect(findings).toEqual([]);
  expect(fixed.map(brief)).toEqual([
    'a.md:4 format no-missing-space-atx -> ## Title',
    'a.md:7 broken-link Read_Me.md -> read-me.md',
    'a.md:8 broken-link Read_Me.md -> read-me.md',
  ]);
  expect(folder.bytes('a.md')).toEqual(save(text('read-me.md', '## ')));
  expect(statSync(join(folder.dir, 'a.md')).mode & 0o777).toBe(0o640);
});

test('names that only look alike are not taken for each other', async () => {
  const names = {
    'v11.0.md': '## v1.10\n## Usage\n',
    'c.md': '',
    'env.md': '',
    '.gitignore': 'Notes.md',
    'Notes.md': '',
  };
  const folder = folderOf({
    ...names,
    'a.md':
      '[a](v1.10.md) [a](c++.md) [a](.env.md) [a](notes.md) [a](v11.0.md#v11.0) [a](v11.0.md#usage) [a](v11.0.md#v1.10)',
  });
  await folder.commit();
  await folder.commit({ 'v11.0.md': '## v1.10\n## License\n' });

  expect((await folder.scan()).findings.map(({ fix }) => fix)).toEqual([...Array(6), 'v11.0.md#v110']);
});
