import { expect, test } from '@jest/globals';
import { cleanEnv, run, stewardBin } from '../harness/programs';
import { folderOf } from './folder';

const cli = ({ dir }, ...args) =>
  run(process.execPath, [stewardBin, ...args], { cwd: dir, env: cleanEnv(folderOf({}).dir) });

test('a scan prints text, JSON or SARIF with no stack, and exits with 1 until it is clean', async () => {
  const folder = folderOf({ 'my docs/a.md': '\n[a](B.md)', 'my docs/b.md': '' });

  expect(await cli(folder, 'docs', 'scan')).toEqual({
    status: 1,
    stdout:
      'my docs/a.md:2: broken-link: B.md does not exist: it is spelled my docs/b.md.\n1 finding in 2 pages. --fix can repair 1. Links: 0 sound, 1 broken, 0 unchecked.\n',
    stderr: '',
  });
  expect(JSON.parse((await cli(folder, '--json', 'docs', 'scan', 'my docs')).stdout).findings).toEqual([
    { kind: 'broken-link', file: 'a.md', line: 2, target: 'B.md', message: expect.any(String), fix: 'b.md' },
  ]);
  expect(JSON.parse((await cli(folder, 'docs', 'scan', '--sarif')).stdout).runs[0].results).toMatchObject([
    {
      ruleId: 'broken-link',
      locations: [
        { physicalLocation: { artifactLocation: { uri: 'my%20docs/a.md' }, region: { startLine: 2 } } },
      ],
    },
  ]);
  expect(await cli(folder, 'docs', 'scan', '--fix')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Fixed 1.'),
  });
});

test.each([
  [['nowhere'], 'nowhere is no folder'],
  [['--only', 'link'], 'Use any of: links, api, format'],
  [['--timeout', '1s'], 'need --external'],
])('%j is bad usage', async (args, message) => {
  expect(await cli(folderOf({}), 'docs', 'scan', ...args)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});

test('other encodings, huge pages and deep nesting get a result or a reason', async () => {
  const broken = '\n\n[a](gone.md)';
  const folder = folderOf({
    'binary.md': Buffer.from([1, 0, 255, 0]),
    'brackets.md': '['.repeat(50_000) + '`'.repeat(1000) + '<a '.repeat(20_000) + broken,
    'huge.md': Buffer.alloc(33 * 2 ** 20, 'a'),
    'long.md': '## A\n\nText with [a link](#a).\n\n'.repeat(30_000) + broken,
    'one-line.md': '[a](#top) '.repeat(50_000) + broken,
    'quotes.md': `${'>'.repeat(20_000)} a${broken}`,
    'script.md': `\`\`\`js\nconst a = ${'('.repeat(50_000)}\n\`\`\`${broken}`,
    'shift-jis.md': Buffer.concat([
      Buffer.from('[a]('),
      Buffer.from([0x93, 0xfa, 0x96, 0x7b]),
      Buffer.from(`.md)${broken}`),
    ]),
  });

  const { findings, unchecked } = JSON.parse((await cli(folder, 'docs', 'scan', '--json')).stdout);

  expect(findings.map(({ file, target }) => `${file} ${target}`)).toEqual(
    ['brackets', 'long', 'one-line', 'script', 'shift-jis'].map((name) => `${name}.md gone.md`),
  );
  expect(unchecked.map(({ file, reason }) => `${file}: ${reason}`)).toEqual([
    expect.stringMatching(/^binary.md: it is not text/),
    'huge.md: it is larger than 32 MiB',
    'quotes.md: it is nested too deeply, from line 1 on',
    'script.md: its format was not checked: it is nested too deeply',
    expect.stringMatching(/^shift-jis.md: the page is not UTF-8/),
  ]);
});
