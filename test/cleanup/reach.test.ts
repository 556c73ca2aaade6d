import { mkdir, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { scanDeadCode } from '@steward/dead-code';
import { brief, findingsOf, manifest, projectOf } from './project';

const value = 'export const value = 1;';
const dead = { 'src/gone.ts': 'export const gone = 0;' };
const tsconfig = (compilerOptions, more = {}) => JSON.stringify({ compilerOptions, ...more });
const from = (code, target = 'src/lib/target.ts') => ({ 'src/index.ts': code, [target]: value });

test.each(
  Object.entries({
    'an import with no extension': from("import { value } from './lib/target';"),
    'an import of the built name': from("import { value } from './lib/target.js';"),
    "a folder's index": from("import { value } from './lib';", 'src/lib/index.ts'),
    'a require': from("require('./lib/target');"),
    'an import type': from("type T = typeof import('./lib/target');"),
    'a JSDoc import': from("/** @type {import('./lib/target').T} */ let a;"),
    'a query': from("import url from './lib/target?worker';"),
    'a tsconfig path': {
      ...from("import { value } from '$t';"),
      'tsconfig.json': tsconfig({ paths: { $t: ['./src/lib/target'] } }),
    },
    'a path of a tsconfig whose base is not installed': {
      ...from("import { value } from '@/lib/target';"),
      'tsconfig.json': tsconfig({ paths: { '@/*': ['./src/*'] } }, { extends: '@tsconfig/node20' }),
    },
    'a base URL': {
      ...from("import { value } from 'lib/target';"),
      'jsconfig.json': tsconfig({ baseUrl: 'src' }),
    },
    "a bundler's alias": {
      ...from("import { value } from '~lib/target';"),
      'vite.config.ts':
        "export default { resolve: { alias: { '~lib': path.resolve(__dirname, 'src/lib') } } };",
    },
    'a subpath import': {
      ...from("import { value } from '#x/target';"),
      'package.json': manifest({ imports: { '#x/*': './src/lib/*.ts' } }),
    },
    "a workspace's file": {
      'src/index.ts': "import { value } from 'kit/deep';",
      'kit/package.json': manifest({ name: 'kit' }),
      'kit/index.js': '',
      'kit/deep.js': value,
    },
    'a worker': from("new Worker(new URL('./lib/target.ts', import.meta.url));"),
    'a join with __dirname': from("fork(path.join(__dirname, 'lib', 'target.js'));"),
    'a join through constants': from(
      "const here = dirname(fileURLToPath(import.meta.url)); const lib = join(here, 'lib'); fork(`${lib}/target.js`);",
    ),
    'a folder that is read': from(
      "const dir = join(__dirname, 'hooks'); readdirSync(dir).map((name) => require(join(dir, name)));",
      'src/hooks/a.js',
    ),
    'a package script': {
      ...from(''),
      'package.json': manifest({ scripts: { seed: 'A=1 tsx src/lib/target.ts --all' } }),
    },
    'a script that runs the built file': {
      ...from(''),
      'package.json': manifest({ scripts: { job: 'node dist/lib/target.js' } }),
    },
    'a config file': {
      ...from(''),
      'jest.config.js': "module.exports = { setupFiles: ['<rootDir>/src/lib/target.ts'] };",
    },
    'a workflow': { ...from(''), '.github/workflows/a.yml': 'steps:\n  - run: node src/lib/target.ts\n' },
    'a Dockerfile': { ...from(''), Dockerfile: 'COPY src src\nCMD ["node", "dist/lib/target.js"]' },
    'a serverless handler': { ...from(''), 'serverless.yml': 'handler: src/lib/target.value' },
    'a command in the docs': { ...from(''), 'README.md': '```sh\nnpx tsx src/lib/target.ts\n```' },
    'import.meta.glob': from("import.meta.glob(['./lib/*.{ts,js}']);"),
    'require.context': from("require.context('./lib', true, /\\.ts$/);"),
    'a computed import': from('await import(`./lib/${name}.js`);'),
    'a concatenated require': from("require('./lib/' + name);"),
    'a destructured dynamic import': from("const { value } = await import('./lib/target');"),
    'a namespace that is passed on': from("import * as all from './lib/target'; use(all);"),
    'a barrel': {
      ...from("import { renamed } from './lib/all';"),
      'src/lib/all.ts': "export * from './more';",
      'src/lib/more.ts': "export { value as renamed } from './target';",
    },
    'a barrel that loads it for what it does': {
      'src/index.ts': "import './all';",
      'src/all.ts': "export * from './setup';",
      'src/setup.ts': 'register();',
    },
    "a platform's variant": {
      ...from("import { value } from './lib/target';"),
      'src/lib/target.ios.ts': value,
    },
    Vue: {
      ...from("import './App.vue';"),
      'src/App.vue':
        '<template><p /></template><script setup lang="ts" generic="T extends A<B>">import { value } from "./lib/target"</script>',
    },
    Svelte: {
      ...from("import './App.svelte';"),
      'src/App.svelte': "<script>import * as t from './lib/target';</script>{t.value}",
    },
    Astro: {
      ...from("import './App.astro';"),
      'src/App.astro': "---\nimport { value } from './lib/target';\n---\n<p>{value}</p>",
    },
    MDX: { ...from(''), 'docs/a.mdx': "import { value } from '../src/lib/target'\n\n# A" },
    HTML: { 'index.html': '<script type="module" src="/src/boot.ts"></script>', 'src/boot.ts': 'start();' },
    'CSS and Sass': {
      'src/index.ts': "import './a.scss';",
      'src/a.scss': "@use 'parts/b'; a { background: url(./img/x%20y.png?v=1) }",
      'src/parts/_b.scss': '@import url("../c.css");',
      'src/c.css': '',
      'src/img/x y.png': '',
    },
    "a style sheet that a bundler's setting names": {
      'src/index.ts': '',
      'vite.config.ts': 'export default { data: `@use "@/styles/vars";` };',
      'src/styles/_vars.scss': '',
    },
    "a workspace's exports, under another name": {
      'package.json': manifest({ dependencies: { kit: 'workspace:*' } }),
      'src/index.ts': "import { value } from 'kit/ui/card';",
      'kit/package.json': manifest({ name: 'kit', exports: { './ui/*': './parts/*.ts' } }),
      'kit/parts/card.ts': value,
    },
    'a rune module behind an alias': from(
      "import { value } from '$lib/state.svelte';",
      'src/lib/state.svelte.ts',
    ),
    'a handler in a program': from("new Job({ handler: 'src/lib/target.value' });"),
    'a barrel that imports and then exports': {
      ...from("import { value } from './all';"),
      'src/all.ts': "import { value } from './lib/target'; export { value };",
    },
    'a barrel that loads its style sheet': {
      'src/index.ts': "import './all';",
      'src/all.ts': "export * from './theme';",
      'src/theme.ts': "import './reset.css';",
      'src/reset.css': '',
    },
    'a file that does not parse': from("import { value } from './lib/target'; const = ;"),
    'an ignored file': {
      ...from("import './made';"),
      '.gitignore': 'made.ts',
      'src/made.ts': "import { value } from './lib/target';",
    },
    'the exports of the package': {
      'package.json': manifest({ exports: { './a': './dist/lib/target.js', './b/*': './dist/many/*.js' } }),
      ...from(''),
      'src/many/b.ts': value,
    },
    'a bin': { 'package.json': manifest({ bin: { tool: 'build/lib/target.js' } }), ...from('') },
    'a test': { ...from(''), 'src/a.test.ts': "import { value } from './lib/target';" },
    'convention alone': {
      'src/index.ts': '',
      'src/a.stories.tsx': value,
      'db/migrations/001.ts': value,
      'src/env.d.ts': value,
      'src/extend.ts': 'declare global {}',
    },
    'an ORM': {
      'package.json': manifest({ dependencies: { typeorm: '1', pg: '1' } }),
      'src/index.ts': '',
      'src/user.ts': "import { Entity } from 'typeorm'; @Entity() export class User {}",
    },
    "the project's own entries": {
      ...from(''),
      'package.json': manifest({ dependencies: { acme: '1' } }),
      'src/jobs/a.ts': value,
      '.steward/cleanup.json': JSON.stringify({
        entries: ['src/jobs'],
        frameworks: [{ name: 'Acme', when: ['acme'], entries: ['src/lib/*'], needs: ['acme'] }],
      }),
    },
  }),
)('a file is alive through %s', async (_, files) => {
  expect(await findingsOf({ ...dead, ...files })).toEqual(['high src/gone.ts']);
});

test('a link keeps its target alive, and is never proposed itself', async () => {
  const project = await projectOf({ ...dead, ...from('') });
  await symlink('lib/target.ts', join(project.dir, 'src/link.ts'));
  expect(await project.findings()).toEqual(['high src/gone.ts']);
});

test("comments, linters' patterns and changelogs keep nothing alive", async () => {
  const files = {
    ...dead,
    'src/index.ts': "// import './gone';",
    'package.json': manifest({ scripts: { lint: 'eslint src/**/*.ts' } }),
    'tailwind.config.js': "export default { content: ['./src/*.ts'] };",
    'tsconfig.json': '{"include": ["src"]}',
    'CHANGELOG.md': 'Added src/gone.ts',
  };
  expect(await findingsOf(files)).toEqual(['high src/gone.ts']);
});

test('a chain is traced through a barrel and a cycle to its top, with the importers of each file', async () => {
  const project = await projectOf({
    'src/index.ts': '',
    'src/a.ts': "import { b } from './b'; export const a = b;",
    'src/b.ts': "import { a } from './a'; export const b = () => a;",
    'src/z/index.ts': "export * from '../b';",
    'src/x.ts': "import './y'; import './leaf'; export const x = 1;",
    'src/y.ts': "import './x'; export const y = 1;",
    'src/leaf.ts': value,
  });
  expect((await project.scan()).map((it) => [it.path, it.confidence, it.importers, it.root])).toEqual([
    ['src/a.ts', 'high', 1, 'src/z/index.ts'],
    ['src/b.ts', 'high', 2, 'src/z/index.ts'],
    ['src/leaf.ts', 'high', 1, 'src/x.ts'],
    ['src/x.ts', 'high', 1, 'src/x.ts'],
    ['src/y.ts', 'high', 1, 'src/x.ts'],
    ['src/z/index.ts', 'high', 0, 'src/z/index.ts'],
  ]);
});

test('a barrel over live code is not proposed, and a file that only a barrel passes on is', async () => {
  const files = {
    'src/index.ts': "import { a } from './ui'; import { c } from './kit/c';",
    'src/ui/index.ts': "export * from './a'; export * from './b';",
    'src/ui/a.ts': 'export const a = 1;',
    'src/ui/b.ts': 'export const b = 1;',
    'src/kit/index.ts': "export * from './c';",
    'src/kit/c.ts': 'export const c = 1;',
  };
  expect(await findingsOf(files)).toEqual(['low src/kit/index.ts', 'medium src/ui/b.ts']);
});

test('a twin is named, and makes the finding medium', async () => {
  const project = await projectOf({
    'src/index.ts':
      "import { price } from './price'; import { cart } from './cart'; import { tax } from './tax';",
    'src/price.ts': 'export const price = 1;',
    'src/cost.ts': 'export const price  =  1;',
    'src/cart.ts': 'export const cart = 1;',
    'src/cart-old.ts': 'export const basket = 2;',
    'src/tax.ts': 'export const tax = 1;',
    'src/tax.js': 'export const tax = 2;',
  });
  expect(await project.scan()).toMatchObject([
    {
      path: 'src/cart-old.ts',
      twin: 'src/cart.ts',
      confidence: 'medium',
      evidence: expect.stringContaining('remains of a migration'),
    },
    {
      path: 'src/cost.ts',
      twin: 'src/price.ts',
      confidence: 'medium',
      evidence: expect.stringContaining('duplicate of live code'),
    },
    { path: 'src/tax.js', twin: 'src/tax.ts', confidence: 'medium' },
  ]);
});

test.each([
  ['no entry point', { 'src/a.ts': value }],
  [
    'whose source was not found',
    { 'package.json': manifest({ bin: 'out/tool.js' }), 'src/index.ts': '', 'src/a.ts': value },
  ],
  ['not valid JSON', { 'package.json': '{', 'src/index.ts': '', 'src/a.ts': value }],
  ['worked out at run time', { 'src/index.ts': 'await import(process.env.PLUGIN);', 'src/a.ts': value }],
  ['may name it', { 'src/index.ts': "load('a.js');", 'src/deep/a.ts': value }],
  [
    'names its folder',
    {
      'src/index.ts': '',
      'orm.config.js': "export default { directory: './src/steps' };",
      'src/steps/a.ts': value,
    },
  ],
  ['speaks of it', { 'src/index.ts': '', 'README.md': 'Copy `src/a.ts`.', 'src/a.ts': value }],
  ['by hand', { 'src/index.ts': '', 'scripts/release.js': 'publish();' }],
  ['reflection', { 'src/index.ts': '', 'src/a.ts': '@Job() export class A {}' }],
  ['load by name', { 'src/index.ts': '', 'src/routes/a.ts': value }],
  ['builds a path', { 'src/index.ts': 'show(`/flags/${code}.svg`);', 'public/flags/fr.svg': '' }],
  ['names its folder, assets', { 'src/index.ts': "express.static('assets');", 'assets/a.png': '' }],
  [
    'for what it does',
    { 'src/index.ts': "import './a';", 'src/a.ts': 'export const env = z.object({}).parse(process.env);' },
  ],
  ['could not be parsed', { 'src/index.ts': '', 'src/a.ts': 'const = ;' }],
])('a finding is low, and says why: %s', async (why, files) => {
  expect(await (await projectOf(files)).scan()).toMatchObject([
    { confidence: 'low', evidence: expect.stringContaining(why) },
  ]);
});

test('what a doubtful file uses is doubtful too', async () => {
  const files = {
    'src/index.ts': '',
    'scripts/release.js': "import { value } from '../src/a';",
    'src/a.ts': value,
  };
  expect(await findingsOf(files)).toEqual(['low scripts/release.js', 'low src/a.ts']);
});

test('in a published package with no exports map, any file is public', async () => {
  const files = {
    'package.json': JSON.stringify({
      name: 'kit',
      version: '1.0.0',
      main: 'lib/index.js',
      files: ['lib', '*.js'],
    }),
    'lib/index.js': '',
    'lib/inner.js': value,
    'server.browser2.js': 'export const render = 1;',
  };
  expect(await findingsOf(files)).toEqual(['medium lib/inner.js', 'low server.browser2.js']);
});

test('unused exports, dependencies, assets and scratch scripts are found', async () => {
  const files = {
    'package.json': manifest({
      scripts: { test: 'runner' },
      dependencies: { used: '1', unused: '1', named: '1', peer: '1', 'for-dead': '1' },
      devDependencies: { '@scope/runs': '1', '@types/node': '1', 'eslint-plugin-x': '1', manual: '1' },
    }),
    'package-lock.json': JSON.stringify({
      packages: {
        'node_modules/used': { peerDependencies: { peer: '1' } },
        'node_modules/unused': {},
        'node_modules/for-dead': {},
        'node_modules/@scope/runs': { bin: { runner: 'a.js' } },
        'node_modules/manual': { bin: { manual: 'a.js' } },
      },
    }),
    'src/index.ts':
      "import 'used/sub'; import * as lib from './lib'; lib.a(); log({ target: 'named' }); show('/used.png');",
    'src/lib.ts':
      'export interface Options {}\nexport const a = (o: Options) => 1;\nexport const b = 2;\nexport const server = listen();',
    'src/gone.ts': "import 'for-dead'; export const gone = 1;",
    'src/unused.svg': '',
    'public/used.png': '',
    'public/unused.png': '',
    'public/favicon.ico': '',
    'tmp-check.js': 'console.log(1);',
    'debug_orders.py': '',
  };
  expect(await findingsOf(files)).toEqual([
    'medium debug_orders.py',
    'high package.json#for-dead',
    'low package.json#manual',
    'high package.json#unused',
    'medium public/unused.png',
    'high src/gone.ts',
    'medium src/lib.ts#b',
    'low src/lib.ts#server',
    'high src/unused.svg',
    'high tmp-check.js',
  ]);
});

test('a change is answered with what it touched and what it orphaned, before and after its commit', async () => {
  const project = await projectOf({
    ...dead,
    'package.json': manifest({ dependencies: { dayjs: '1' } }),
    'src/index.ts': "import './page';",
    'src/page.ts': "import { a, b } from './lib'; import './widget';",
    'src/lib.ts': 'export const a = 1, b = 2, c = 3;',
    'src/widget.ts': "import 'dayjs'; import './widget.css'; export const widget = 1;",
    'src/widget.css': '',
  });
  await project.write({ 'src/page.ts': "import { a } from './lib';", 'src/widget.ts': null });
  const change = { files: ['src/page.ts', 'src/widget.ts'] };
  const orphans = ['medium package.json#dayjs', 'medium src/lib.ts#b', 'high src/widget.css'];

  expect(await project.findings({ change })).toEqual(orphans);
  await project.commit({});
  expect(await project.findings({ change })).toEqual(orphans);
  await expect(project.scan({ change: { files: ['src/typo.ts'] } })).rejects.toThrow(
    'src/typo.ts is no file',
  );
});

test('a folder that is no repository is scanned too, and the command answers by its exit status', async () => {
  const project = await projectOf({ ...dead, 'src/index.ts': '' });
  await rm(join(project.dir, '.git'), { recursive: true });

  const { status, stdout } = await project.cli('cleanup', 'scan', '--json');
  expect([status, JSON.parse(stdout).findings]).toMatchObject([
    1,
    [{ kind: 'file', path: 'src/gone.ts', confidence: 'high', importers: 0 }],
  ]);
  await project.write({ 'src/index.ts': "import { gone } from './gone';" });
  expect(await project.cli('cleanup', 'scan')).toEqual({
    status: 0,
    stdout: 'Source files and assets: 2 live, 0 dead, 0 unchecked.\n0 proposals among 3 files.\n',
    stderr: '',
  });
  await project.write({ '.steward/cleanup.json': '{"entry": []}' });
  expect(await project.cli('cleanup', 'scan')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no setting "entry"'),
  });
});

test('an empty .git does not make a folder a repository, nor hide the one that it is in', async () => {
  const project = await projectOf({ ...dead, 'src/index.ts': '', '.gitignore': 'src/built.ts' });
  await project.write({ 'src/built.ts': 'export const built = 0;' });
  await mkdir(join(project.dir, 'src/.git'));
  await mkdir(join(project.dir, '../.git'));
  const inSource = async () => (await scanDeadCode(join(project.dir, 'src'))).findings.map(brief);

  expect(await inSource()).toEqual(['high src/gone.ts']);
  await rm(join(project.dir, '.git'), { recursive: true });
  expect(await inSource()).toEqual(['high src/built.ts', 'high src/gone.ts']);
});
