import { expect, test } from '@jest/globals';
import { scanDeadCode } from '@steward/dead-code';
import { git } from '@steward/git';
import { mirrorAndClone, sh } from '../../workspace/checkout/repository.fixture';
import { scanUnlessInUse } from './last-scan';

const FILES = {
  'package.json': '{ "private": true, "main": "main.js" }',
  'main.js': "import './cart.js';\nimport './shop.js';\n",
  'cart.js': "import { tax } from './lib';\ntax();\n",
  'shop.js': "import { price } from './lib';\nprice();\n",
  'lib/index.js': "export { tax } from './tax';\nexport { price } from './price';\n",
  'lib/tax.js': 'export const tax = () => 1;\n',
  'lib/price.js': 'export const price = () => 1;\n',
  'lib/old.js': 'export const old = () => 1;\n',
};

async function project() {
  const { mirror, commit } = mirrorAndClone();
  await commit(FILES);
  const worktree = { git: git.bind(undefined, mirror) };

  /** Edits a file, and returns what checks that edit. */
  function edit(path: string) {
    const [base = '', tree = ''] = sh(
      mirror,
      `echo // >>${path}; git add -A; git rev-parse HEAD; git write-tree`,
    ).split('\n');
    return async () => {
      const scan = () => scanDeadCode(mirror, { routes: true });
      const report = await scanUnlessInUse(mirror, { worktree, base, tree, paths: [path] }, scan);
      if (!report) return 'not scanned';
      const own = report.findings.filter((it) => it.path === path && !it.symbol);
      return own.some(({ confidence }) => confidence !== 'low') ? 'proposed' : 'not proposed';
    };
  }
  return { edit, run: (script: string) => sh(mirror, script) };
}

test.each([
  ['another file has changed', 'echo // >>lib/tax.js', 'not scanned'],
  ['the first edit was given up', 'git reset -q --hard', 'not scanned'],
  ['its user has let go of it, though the barrel is still used', ': >shop.js', 'proposed'],
  ["its user's user has", `echo "import './cart.js';" >main.js`, 'not proposed'],
  ['a new file takes its import', 'cat lib/price.js lib/tax.js >lib.js', 'proposed'],
  [
    'the entry point is another',
    `echo '{ "private": true, "main": "cart.js" }' >package.json`,
    'not proposed',
  ],
])('an edit of a file that was in use, when %s', async (_, script, expected) => {
  const { edit, run } = await project();
  expect(await edit('lib/price.js')()).toBe('not proposed');

  run(`${script}; git add -A; git commit -q --allow-empty -m Landed`);

  expect(await edit('lib/price.js')()).toBe(expected);
});

test.each([
  ['used', `echo "import './lib/old.js';" >>shop.js`],
  ['put in doubt', 'rm main.js'],
])('a file that only the scanned task %s is dead without that task', async (_, script) => {
  const { edit, run } = await project();
  run(script);
  expect(await edit('lib/old.js')()).toBe('not proposed');

  run('git reset -q --hard');

  expect(await edit('lib/old.js')()).toBe('proposed');
});

test('tasks that end together share a scan, and a dead file is scanned each time', async () => {
  const { edit } = await project();
  const check = edit('lib/price.js');

  expect((await Promise.all([check(), check()])).sort()).toEqual(['not proposed', 'not scanned']);
  expect(await edit('lib/old.js')()).toBe('proposed');
});
