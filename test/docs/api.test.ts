import { expect, test } from '@jest/globals';
import { fence, folderOf, lines } from './folder';

const only = { only: ['api'] };
const manifest = (fields) => JSON.stringify({ name: 'tool', ...fields });
const connect = lines(
  'interface Options { host: string; retries?: number }',
  '/**\n * Connects.\n * @param options Where to.\n */',
  'export function connect(options: Options) {}',
);

test('public exports need docs, and so do their parameters', async () => {
  const folder = folderOf({
    'package.json': manifest({
      exports: {
        '.': { types: './dist/index.d.ts', default: './dist/index.js' },
        './extra': './dist/extra/index.js',
      },
    }),
    'src/index.ts': "export * from './a.js';\nexport { inner as renamed } from './b';",
    'src/a.ts': lines(
      'export const bare = 1;',
      'export function inPage(named: string, unnamed: string) {}',
      '/** Adds.\n * @param a One.\n */',
      'export const add = (a: number, b: number) => a + b;',
      '/** Greets `who`. */\nexport function greet(who: string) {}',
      '/** @internal */\nexport function hidden(a: string) {}',
    ),
    'src/b.ts': 'export function inner() {}\nexport function notPublic() {}',
    'src/extra/index.ts': 'export interface Shape {}',
    'README.md': 'Call `inPage(named)`.',
  });

  const { findings } = await folder.scan(only);

  expect(findings.map(({ file, line, kind, message }) => `${file}:${line} ${kind} ${message}`)).toEqual([
    'src/a.ts:1 undocumented-api bare is exported, and has no doc comment, and no page names it.',
    'src/a.ts:2 undocumented-api inPage has undocumented parameters: unnamed.',
    'src/a.ts:6 undocumented-api add has undocumented parameters: b.',
    'src/b.ts:1 undocumented-api renamed is exported, and has no doc comment, and no page names it.',
    'src/extra/index.ts:1 undocumented-api Shape is exported, and has no doc comment, and no page names it.',
  ]);
});

/** A package that had `before`, and has since been changed by `after`. */
async function changed(before, after) {
  const folder = folderOf({ 'package.json': manifest({ main: 'src/index.ts' }), ...before });
  await folder.commit();
  await folder.commit(after);
  return folder;
}

async function verdicts(folder, inside = '', cache?) {
  const { findings, unchecked } = await folder.scan({ ...only, cache }, inside);
  return [
    ...findings
      .filter(({ kind }) => kind === 'outdated-api')
      .map((it) => `${it.file}:${it.line} ${it.target}`),
    ...unchecked.map((it) => `? ${it.file}${it.target ? `:${it.line} ${it.target}` : ''}`),
  ];
}

const exporting = (...names) => lines(...names.map((name) => `export function ${name}() {}`));
const importing = (names, from = 'tool') => fence('js', `import { ${names} } from '${from}';`);

test('an example is outdated by what the package had and lost, and unchecked by what it never had', async () => {
  const folder = await changed(
    {
      'package.json': manifest({ exports: { '.': './src/index.ts', './extra': './src/extra.ts' } }),
      'src/index.ts': lines(
        'interface Options {\n  host: string;\n  timeout?: number;\n}',
        'export function connect(options: Options, tries: number) {}',
        "export * from './more';",
        exporting('close'),
      ),
      'src/more.ts': exporting('open'),
      'src/extra.ts': exporting('a'),
      'README.md': lines(
        fence(
          'ts',
          "import { connect, open as o, typo } from 'tool';\nimport { a } from 'tool/extra';\nimport 'tool/never';",
        ),
        fence('js', "connect({ host: 'a', timeout: 1, colour: 1 });\nconnect({ host: 'a' }, 2);"),
        fence('js', "const tool = require('tool');\ntool.close();\ntool.connect({ retries: 1, ...more });"),
        fence('js', 'function connect(a, b) {}\nconnect({ timeout: 1 }, 2);'),
      ),
    },
    { 'package.json': manifest({ exports: './src/index.ts' }), 'src/index.ts': connect },
  );

  expect(await verdicts(folder)).toEqual([
    'README.md:2 open',
    'README.md:3 tool/extra',
    'README.md:8 timeout',
    'README.md:9 connect',
    'README.md:14 close',
    '? README.md:2 typo',
    '? README.md:4 tool/never',
    '? README.md:8 colour',
  ]);
});

test('a name in prose is outdated only if an entry point exported it', async () => {
  const folder = await changed(
    {
      'src/index.ts': lines(
        exporting('sendAll', 'listed', 'becameMethod'),
        "export { useThing } from 'other';",
        '/**\n * @param to Whom.\n * @param urgent Whether. */',
        'export function send(to: string, urgent: boolean) {}',
        'export function wait(\n  timeoutMs: number,\n  settings: object,\n) {}',
      ),
      'src/inner.ts': exporting('innerHelper'),
      'docs/api.md': lines(
        '## sendAll()\n',
        'Use `listed()`, `fetchAll()` or `send(to, urgent)`, as in `send(address)`.\n',
        '`innerHelper()`, `useThing()`, `becameMethod()` and `wait(timeoutMs, settings)`',
      ),
    },
    {
      'src/index.ts': lines(
        '/**\n * @param to Whom.\n * @param urgent Whether. */',
        'export function send(to: string) {}',
        'export function wait(limit: number, { quiet }: { quiet: boolean }) {}',
        'export class Client { becameMethod() {} }',
      ),
      'src/inner.ts': '',
    },
  );

  expect(await verdicts(folder, 'docs')).toEqual([
    '../src/index.ts:3 send',
    'api.md:1 sendAll',
    'api.md:3 listed',
    'api.md:3 urgent',
    'api.md:5 timeoutMs',
    '? api.md:5 innerHelper',
    '? api.md:5 useThing',
  ]);
});

test('pages and passages that tell of another version or package give no finding', async () => {
  const mention = 'Call `sendAll()`.\n';
  const folder = await changed(
    {
      'package.json': manifest({ version: '3.0.0', main: 'src/index.ts' }),
      'src/index.ts': exporting('sendAll', 'withCache', 'send', 'Context'),
      ...Object.fromEntries(
        ['CHANGELOG.md', 'docs/v2/api.md', 'docs/1.x/api.md', 'docs/v3/api.md', 'docs/migrating-to-3.md'].map(
          (path) => [path, mention],
        ),
      ),
      'work-done.md': mention,
      'docs/e.md': "React's `Context`",
      'docs/a.md': `# Upgrading\n\n## Sending\n\n${mention}\n# Sending\n\n${mention}`,
      'docs/b.md': `\`sendAll()\` is deprecated.\n\nBefore:\n\n${importing('sendAll')}`,
      'docs/c.md': `Use \`withCache()\`.\n\n${importing('withCache', 'tool-cache')}`,
    },
    { 'src/index.ts': exporting('send') },
  );
  await folder.commit({ 'docs/d.md': `There is no \`sendAll()\`.\n\n# Use\n\n${importing('sendAll')}` });

  expect(await verdicts(folder)).toEqual([
    'docs/a.md:9 sendAll',
    'docs/d.md:6 sendAll',
    'docs/v3/api.md:1 sendAll',
    '? docs/a.md:5 sendAll',
    '? docs/b.md:1 sendAll',
    '? docs/b.md:6 sendAll',
    '? docs/c.md:1 withCache',
    '? docs/d.md:1 sendAll',
    '? docs/e.md:1 Context',
    '? work-done.md:1 sendAll',
  ]);
});

test('exports that were read only in part give no finding', async () => {
  const names = ['starred', 'common', 'bundled', 'wild'];
  const folder = await changed(
    {
      'starred/package.json': manifest({ name: 'starred' }),
      'starred/index.mjs': exporting('run', 'late'),
      'common/package.json': manifest({ name: 'common', main: 'lib/main' }),
      'common/lib/main.js': 'exports.run = () => {};\nexports.late = () => {};\n',
      'bundled/package.json': manifest({ name: 'bundled', main: 'loader.js' }),
      'bundled/loader.js': "module.exports = require('./build/all.js');",
      'bundled/src/index.ts': exporting('run', 'late'),
      'wild/package.json': manifest({ name: 'wild', exports: { './*': './dist/*.js' } }),
      'wild/src/jobs.ts': exporting('run', 'late'),
      'README.md': names.map((name) => importing('run, late', name.replace('wild', 'wild/jobs'))).join(''),
    },
    {
      'starred/index.mjs': "export * from 'not-installed';",
      'common/lib/main.js': "Object.assign(module['ex' + 'ports'], { late: 1 });",
      'bundled/src/index.ts': exporting('late'),
      'wild/src/jobs.ts': `// It has no run.\nimport './run';\n${exporting('late')}`,
    },
  );

  expect(await verdicts(folder)).toEqual([
    'README.md:8 run',
    'README.md:11 run',
    '? README.md:2 run',
    '? README.md:2 late',
    '? README.md:5 run',
    '? README.md:5 late',
  ]);
});

test('a removal counts before it is committed, and not in a clone that lacks it', async () => {
  const page = `Call \`sendAll()\`.\n\n${importing('sendAll')}`;
  const folder = await changed({ 'src/index.ts': exporting('sendAll', 'send') }, { 'README.md': page });
  const found = ['README.md:1 sendAll', 'README.md:4 sendAll'];

  folder.write({ 'src/index.ts': exporting('send') });
  expect(await verdicts(folder)).toEqual(found);
  await folder.commit();
  expect(await verdicts(folder)).toEqual(found);

  const clone = folderOf({});
  await clone.git('clone', '--quiet', '--depth=1', `file://${folder.dir}`, '.');
  const cache = { folder: folderOf({}).dir, version: '' };
  expect(await verdicts(clone, '', cache)).toEqual(['? README.md', '? README.md:4 sendAll']);
  await clone.git('fetch', '--quiet', '--unshallow');
  for (const _ of ['cold', 'cached']) expect(await verdicts(clone, '', cache)).toEqual(found);

  const partial = folderOf({});
  await folder.git('config', 'uploadpack.allowFilter', 'true');
  await partial.git('clone', '--quiet', '--filter=blob:none', `file://${folder.dir}`, '.');
  expect(await verdicts(partial)).toEqual(['? README.md', '? README.md:4 sendAll']);
});

test('an import is of the published package, and not of a private one of its name', async () => {
  const folder = await changed(
    { 'src/index.ts': exporting('send', 'sendAll'), 'README.md': importing('send, sendAll') },
    {
      'package.json': manifest({ private: true, main: 'src/index.ts' }),
      'src/index.ts': exporting('demo'),
      'packages/tool/package.json': manifest({ main: 'index.ts' }),
      'packages/tool/index.ts': exporting('send'),
    },
  );

  expect(await verdicts(folder)).toEqual(['README.md:2 sendAll']);
});

test("a source file that has gone is outdated, unless it may be the reader's", async () => {
  const folder = await changed(
    {
      'src/index.ts': exporting('run'),
      ...Object.fromEntries(['moved', 'plugin', 'app'].map((name) => [`src/${name}.ts`, exporting(name)])),
      'guide.md': lines(
        'It is in `src/moved.ts`. See `src/never.ts`, and `src/index.ts:3`.\n',
        'Create `src/plugin.ts` in your project.\n\nOpen `src/app.ts`.\n',
        fence('js', "import './src/moved.js';\nimport './theirs.js';"),
      ),
    },
    { 'src/plugin.ts': '' },
  );
  await folder.git('rm', '--quiet', 'src/plugin.ts', 'src/app.ts');
  await folder.move('src/moved.ts', 'src/there.ts');

  expect(await verdicts(folder)).toEqual([
    'guide.md:1 src/moved.ts',
    'guide.md:8 ./src/moved.js',
    '? guide.md:1 src/never.ts',
    '? guide.md:3 src/plugin.ts',
    '? guide.md:5 src/app.ts',
  ]);
});

test("a package's exports are followed into the other packages of its workspace", async () => {
  const folder = await changed(
    {
      'core/package.json': manifest({ name: 'core', main: 'dist/index.js' }),
      'core/src/index.ts': exporting('stays', 'goes'),
      'src/index.ts': "export * from 'core';",
      'README.md': importing('stays, goes'),
    },
    { 'core/src/index.ts': exporting('stays') },
  );

  expect(await verdicts(folder)).toEqual(['README.md:2 goes']);
});
