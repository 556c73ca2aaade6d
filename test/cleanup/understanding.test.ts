import { expect, test } from '@jest/globals';
import { scanDeadCode } from '@steward/dead-code';
import { brief, findingsOf, manifest, projectOf } from './project';

const named = 'export const value = 1;';
const byDefault = 'export default () => 1;';
const app = {
  'src/index.ts': "import { used } from './ui/used';",
  'src/ui/used.ts': 'export const used = 1;',
  'src/ui/gone.ts': 'export const gone = 1;',
};
const having = (fields) => ({ 'package.json': manifest(fields) });
const tool = having({ scripts: { check: 'gizmo verify' } });
const driver = having({ scripts: { start: 'PORT=1 npx gizmo up' } });

test.each<[string, string, string, object]>([
  ['a tool runs, and it has a folder to itself', 'src/steps/pay.ts', byDefault, tool],
  ['a tool runs, and it has the name of a role', 'src/bootstrap.ts', named, tool],
  ['a tool has settings', 'src/steps/pay.ts', byDefault, { '.gizmorc': '' }],
  [
    'a dependency is never imported',
    'src/steps/pay.ts',
    byDefault,
    having({ devDependencies: { 'gizmo-plugin': '1' } }),
  ],
  ['it is named after a tool', 'src/ui/gizmo-prelude.ts', named, tool],
  ['an unknown program starts the package', 'src/ui/panel.ts', byDefault, driver],
  [
    'an unknown program may import it for others',
    'src/ui/sum.ts',
    named,
    { ...driver, 'src/ui/used.ts': 'export const used = value;' },
  ],
  ['an unknown program may load a style sheet', 'src/theme.css', '', driver],
  ['another language may load an asset', 'assets/ok.svg', '', { 'web/view.php': '<?= icon($name) ?>' }],
  ['it looks like settings', 'deploy.ts', 'export default {};', {}],
  ['it has a top folder to itself', 'edge/auth.ts', byDefault, {}],
  ["it has a router's mark", 'src/ui/+guard.ts', named, {}],
  ['no file of its kind is imported', 'src/ui/pay.journey.ts', named, {}],
  ['it has a template beside it', 'src/ui/card.ts', named, { 'src/ui/card.wxml': '<view/>' }],
  [
    'a string is the name of its folder',
    'src/verbs/add.ts',
    named,
    { 'src/main.ts': "cli.commandDir('verbs');" },
  ],
  [
    'a template has its tag',
    'src/ui/PriceTag.vue',
    '<template/>',
    { 'src/main.ts': "import './A.vue';", 'src/A.vue': '<template><price-tag/></template>' },
  ],
])('a file is unchecked, and its dead neighbour is proposed, when %s', async (_, path, text, more) => {
  const findings = await (await projectOf({ ...app, [path]: text, ...more })).scan();
  expect(Object.fromEntries(findings.map((it) => [it.path, it.reason ?? it.confidence]))).toEqual({
    [path]: 'unknown-loader',
    'src/ui/gone.ts': 'high',
  });
});

test('where every tool is understood, the same files are proposed', async () => {
  const files = { 'src/steps/pay.ts': byDefault, 'src/bootstrap.ts': named, 'src/theme.css': '' };
  expect(
    await findingsOf({ ...app, ...files, ...having({ scripts: { start: 'vite', test: 'jest' } }) }),
  ).toEqual(['high src/bootstrap.ts', 'high src/steps/pay.ts', 'high src/theme.css', 'high src/ui/gone.ts']);
});

test.each<[string, object]>([
  ["a script's folder", having({ scripts: { qa: 'tape qa' } })],
  ["a script's pattern", having({ scripts: { qa: 'node --test **/*-probe.ts' } })],
  ["an unknown tool's `include`", { 'gizmo.config.ts': "export default { include: ['qa'] };" }],
  ["a setting's alias", { 'gizmo.config.ts': "export default { layers: ['@@/qa'] };" }],
])('%s may load a file', async (_, more) => {
  const files = { ...app, 'qa/cart-probe.ts': named };
  expect(await findingsOf(files)).toEqual(['high qa/cart-probe.ts', 'high src/ui/gone.ts']);
  expect(await findingsOf({ ...files, ...more })).toEqual(['low qa/cart-probe.ts', 'high src/ui/gone.ts']);
});

test('a wildcard in exports makes files live, unless it says that they are no API', async () => {
  const published = (key) => ({
    ...app,
    'src/ui/former.ts': `/** @deprecated */ ${named}`,
    'src/index.ts': "import './ui/used'; import './a'; import './b';",
    'src/ui/used.ts': '',
    'src/a.ts': '',
    'src/b.ts': '',
    'package.json': JSON.stringify({
      name: 'kit',
      exports: { '.': './src/index.ts', [key]: './src/ui/*.ts' },
    }),
  });
  expect(await findingsOf(published('./ui/*'))).toEqual([]);
  expect(await findingsOf(published('./private/*'))).toEqual([
    'low src/ui/former.ts',
    'medium src/ui/gone.ts',
  ]);
});

test("a private package's wildcard gives out only what the workspace imports", async () => {
  const files = {
    ...having({ dependencies: { kit: 'workspace:*' } }),
    'src/index.ts': "import { value } from 'kit/card';",
    'kit/package.json': manifest({ name: 'kit', exports: { './*': './src/*.ts' } }),
    'kit/src/card.ts': named,
    'kit/src/menu.ts': 'export const menu = 1;',
  };
  expect(await findingsOf(files)).toEqual(['medium kit/src/menu.ts']);
});

test('a dependency stays if a native project, a tool or another package may need it', async () => {
  const dependencies = { '@shell/droid': '1', '@gizmo/adapter': '1', lent: '1', spare: '1' };
  const files = {
    ...having({ dependencies }),
    'src/index.ts': '',
    'gizmo.config.json': '{}',
    'native/settings.gradle': "dir = new File('../node_modules/@shell/droid/lib')",
  };
  const project = await projectOf({
    ...Object.fromEntries(Object.entries(files).map(([path, text]) => [`app/${path}`, text])),
    'kit/package.json': manifest({ name: 'kit' }),
    'kit/index.js': "import 'lent';",
  });
  expect(await project.findings()).toEqual([
    'low app/package.json#@gizmo/adapter',
    'low app/package.json#lent',
    'medium app/package.json#spare',
  ]);
});

test('with no lockfile, a dependency that may be a peer or a program is not proposed', async () => {
  const dependencies = {
    '@form/base': '1',
    '@form/view': '1',
    'envy-cli': '1',
    'remark-shine': '1',
    shine: '1',
    spare: '1',
  };
  const files = {
    ...having({ dependencies, scripts: { test: 'npx -c envy' } }),
    'src/index.ts': "import '@form/view';",
  };
  expect(await findingsOf(files)).toEqual([
    'low package.json#@form/base',
    'low package.json#envy-cli',
    'low package.json#shine',
    'medium package.json#spare',
  ]);
});

test("a computed address and a page of the docs reach into another package, and a type's pattern into none", async () => {
  const files = {
    'web/package.json': manifest({ name: 'web' }),
    'web/index.ts': 'show(`url(/banner-${theme}.jpg)`);',
    'web/types.d.ts': "declare module '*.png';",
    'web/assets/gone.png': '',
    'web/parts/chart.ts': named,
    'src/index.ts': '',
    'public/banner-dark.jpg': '',
    'README.md': "```js\nimport { value } from 'web/parts/chart';\n```",
  };
  expect(await findingsOf(files)).toEqual([
    'low public/banner-dark.jpg',
    'high web/assets/gone.png',
    'low web/parts/chart.ts',
  ]);
});

test.each([
  ['scripts/test-login.ts', 'by-hand', { 'scripts/test-login.ts': 'login();' }],
  ['public/tile-70x70.png', 'public', { 'public/tile-70x70.png': '' }],
  [
    'src/ui/used.ts',
    'named',
    {
      'src/ui/used.ts': 'export const used = 1, presets = 2;',
      'src/main.ts': 'emit(`use( ${name}Meta.presets )`);',
    },
  ],
])('something in %s is unchecked, as %s', async (path, reason, more) => {
  expect(await (await projectOf({ ...app, ...more })).scan()).toContainEqual(
    expect.objectContaining({ path, reason }),
  );
});

test("a program that serves a library's docs does not start the library", async () => {
  const library = having({ exports: './src/index.ts', scripts: { docs: 'gizmo serve' } });
  expect(await findingsOf({ ...app, ...library, 'src/ui/gone.ts': byDefault })).toEqual([
    'high src/ui/gone.ts',
  ]);
});

test('each source file is counted once, also when the ledger hides its finding', async () => {
  const project = await projectOf({
    ...app,
    'scripts/ship.js': 'ship();',
    'scripts/Ship.java': '',
    'README.md': '',
  });
  await project.record();
  const { findings, coverage } = await scanDeadCode(project.dir, { record: true });

  expect(findings.map(brief)).toEqual(['low scripts/ship.js']);
  expect(coverage).toMatchObject({
    live: 2,
    dead: 1,
    unchecked: 2,
    reasons: [
      { reason: 'language', files: ['scripts/Ship.java'] },
      { reason: 'by-hand', files: ['scripts/ship.js'] },
    ],
  });
  expect((await project.cli('cleanup', 'scan')).stdout).toMatch(
    /2 live, 1 dead, 2 unchecked\.\n {2}1 file unchecked: Java was not examined, because/,
  );
});

test('a framework that the app imports may load a folder that nothing else does', async () => {
  const found = await findingsOf({
    'package.json': manifest({ main: 'src/index.js', dependencies: { botkit: '1' } }),
    'src/index.js': "import { Client } from 'botkit';\nnew Client().start();",
    'src/listeners/ready.js': "import { Listener } from 'botkit';\nexport class Ready extends Listener {}",
    'src/logic/user.js': 'module.exports = class {};',
    'src/gauges/dial.js': 'export const dial = 1;',
  });

  expect(found).toEqual(['high src/gauges/dial.js', 'low src/listeners/ready.js', 'low src/logic/user.js']);
});
