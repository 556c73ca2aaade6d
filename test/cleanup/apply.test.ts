import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { stewardBin } from '../harness/programs';
import { isAlive } from '../harness/pids';
import { until } from '../harness/until';
import { scenarios } from '../scenarios/scenarios';
import { shop, tailwindWith } from '../scenarios/shop';
import { manifest, projectOf } from './project';

const files = { 'src/index.ts': '', 'src/a.ts': 'export const a = 1;', 'src/b.ts': 'export const b = 1;' };
const states = async (project) => (await project.rows()).map(({ state }) => state);

async function recorded(more = {}) {
  const project = await projectOf({ ...files, ...more });
  const ids = await project.record();
  await project.commit({}, 'Record');
  const apply = (names, ...flags) =>
    project.cli('cleanup', 'apply', ...names.map((name) => ids[name]), ...flags);
  const state = async () => [
    await project.git('status', '--porcelain'),
    await project.git('log', '--format=%s'),
  ];
  return { ...project, ids, apply, state };
}

test('exactly the chosen rows go in one commit, after the type check, lint, build and tests', async () => {
  const scripts = Object.fromEntries(
    ['test', 'build', 'lint', 'typecheck'].map((name) => [name, `echo ${name} $(ls src) >> ../ran`]),
  );
  const project = await projectOf({ ...files, 'package.json': manifest({ scripts }) });
  const ids = await project.record();

  expect(await project.cli('cleanup', 'apply', ids['src/a.ts'])).toMatchObject({ status: 0 });

  expect(project.read('../ran')).toBe(
    ['typecheck', 'lint', 'build', 'test'].map((name) => `${name} b.ts index.ts\n`).join(''),
  );
  expect(await project.git('log', '--format=%s', '--name-status', '-1')).toBe(
    'Remove dead code: src/a.ts\n\nA\t.steward/.gitattributes\nA\t.steward/backlog.md\nD\tsrc/a.ts',
  );
  expect([await project.git('status', '--porcelain'), await states(project)]).toEqual([
    '',
    ['done', 'proposed'],
  ]);
});

test('it refuses a dirty tree, code that is in use again, and half of a chain', async () => {
  const project = await recorded({ 'src/top.ts': "import { b } from './b'; export const top = b;" });
  const refusal = (text) => ({ status: 2, stderr: expect.stringContaining(text) });

  expect(await project.apply(['src/b.ts'])).toMatchObject(refusal(`Choose ${project.ids['src/top.ts']} too`));
  await project.write({ 'src/index.ts': "import './a';" });
  expect(await project.apply(['src/a.ts'])).toMatchObject(refusal('the tree is not clean: src/index.ts'));
  await project.commit({});
  expect(await project.apply(['src/a.ts'])).toMatchObject(refusal('src/a.ts is in use'));
});

test('a failed check restores everything, and turns only the guilty row to wont-fix', async () => {
  const project = await recorded();

  const { status } = await project.apply(
    ['src/a.ts', 'src/b.ts'],
    '--verify',
    'echo x >> src/index.ts; touch litter; cat src/b.ts',
  );

  expect(status).toBe(1);
  expect(await project.state()).toEqual([' M .steward/backlog.md', 'Record\nStart']);
  expect(await project.rows()).toMatchObject([
    { state: 'proposed' },
    { state: 'wont-fix', reason: expect.stringContaining('No such file') },
  ]);
  expect(await project.git('stash', 'show', '--include-untracked', '--name-only')).toBe(
    'litter\nsrc/index.ts',
  );
});

test('a check that failed before the removal blames no row, and nor does a refused commit', async () => {
  const project = await recorded();
  const { status, stdout } = await project.apply(['src/a.ts'], '--verify', 'false', '--json');
  expect([status, JSON.parse(stdout).outcome]).toEqual([1, 'already_failing']);

  await project.git('config', 'commit.gpgSign', 'true');
  await project.git('config', 'gpg.program', 'false');
  expect(await project.apply(['src/a.ts'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('git commit failed'),
  });
  expect(await project.state()).toEqual(['', 'Record\nStart']);
});

test.each(['SIGINT', 'SIGKILL'])(
  '%s during a check restores everything, and ends the check',
  async (signal) => {
    const project = await recorded();
    const verify = 'echo $$ > ../pid.new; mv ../pid.new ../pid; exec sleep 600';
    const child = spawn(
      process.execPath,
      [stewardBin, 'cleanup', 'apply', project.ids['src/a.ts'], '--verify', verify],
      { cwd: project.dir, env: project.env },
    );
    await until('the check runs', () => existsSync(join(project.dir, '../pid')));

    child.kill(signal);
    await once(child, 'exit');

    await until('it is undone', () => !existsSync(join(project.dir, '.git/steward-apply')));
    expect(await project.state()).toEqual(['', 'Record\nStart']);
    await until('the check has ended', () => !isAlive(Number(project.read('../pid'))));
  },
);

test.each([
  [
    'a function with its comment',
    '/** Gone. */\nexport function gone() {}\n\nexport const kept = 1;\n',
    'export const kept = 1;\n',
  ],
  [
    'overloads',
    'export const kept = 1;\r\n\r\nexport function gone(a: 1): 1;\r\nexport function gone(a) {}\r\n',
    'export const kept = 1;\r\n',
  ],
  ['one of two declarators', "export const kept = 'é😀', gone = 2;\n", "export const kept = 'é😀';\n"],
  [
    'a name in a list',
    'const kept = 1;\nconst x = 2;\nexport { x as gone, kept };\n',
    'const kept = 1;\nexport { kept };\n',
  ],
  [
    'no guarding semicolon',
    'export const kept = 1\nexport const gone = 2\n;[1].map(f)\n',
    'export const kept = 1\n;[1].map(f)\n',
  ],
  [
    'care that two lines do not join',
    'export const kept = 1\nexport function gone() {}\n[1].map(f)\n',
    'export const kept = 1\n;\n[1].map(f)\n',
  ],
  [
    "its uses of itself, but not the file's heading",
    "// Parts.\nexport const gone = () => gone();\ngone.displayName = 'a';\nexport const kept = 1;\n",
    '// Parts.\nexport const kept = 1;\n',
  ],
  [
    'the names of an import that must stay loaded',
    "import { a } from './acts';\nexport const gone = () => a;\nexport const kept = 1;\n",
    "import './acts';\nexport const kept = 1;\n",
  ],
  [
    'only the keyword',
    'export const gone = 1;\nexport const kept = gone;\n',
    'const gone = 1;\nexport const kept = gone;\n',
  ],
  [
    'what only it used',
    "import fs, { a } from 'node:fs';\nimport { b } from 'node:os';\n\nconst helper = () => a + b;\nexport class gone { x = helper; }\nexport const kept = fs;\n",
    "import fs from 'node:fs';\n\nexport const kept = fs;\n",
  ],
])('removing an export takes %s', async (_, before, after) => {
  const project = await recorded({
    'src/index.ts': "import { kept } from './all';",
    'src/all.ts': "export { kept, gone } from './lib';\n",
    'src/lib.ts': before,
    'src/acts.ts': 'export const a = 1; register();',
  });
  expect(await project.apply(['gone'])).toMatchObject({ status: 0 });
  expect([project.read('src/lib.ts'), project.read('src/all.ts')]).toEqual([
    after,
    "export { kept } from './lib';\n",
  ]);
});

test('a file that only barrels pass on leaves them too', async () => {
  const project = await recorded({
    'src/index.ts': "import { a } from './outer';",
    'src/outer.ts': "import { b } from './inner';\nexport { a } from './inner';\nexport { b as renamed };\n",
    'src/inner.ts': "export * from './a';\nexport * from './b';\n",
  });
  await project.apply(['src/b.ts']);
  expect([project.read('src/outer.ts'), project.read('src/inner.ts')]).toEqual([
    "export { a } from './inner';\n",
    "export * from './a';\n",
  ]);
});

test("a font swap's export, utility and file all go", async () => {
  const project = await recorded({ ...shop, ...scenarios[3].edits });
  expect(await project.apply(['grotesk', 'font-grotesk', 'assets/grotesk.woff2'])).toMatchObject({
    status: 0,
  });
  expect(project.read('tailwind.config.ts')).toBe(tailwindWith('lora'));
  expect(project.read('lib/fonts.ts')).not.toMatch(/grotesk|localFont/);
  expect(existsSync(join(project.dir, 'assets'))).toBe(false);
});

test('a dependency leaves the manifest and the lockfile, with no network', async () => {
  const dependencies = { kept: '1.0.0', gone: '1.0.0' };
  const packages = {
    '': { dependencies },
    'node_modules/gone': { version: '1.0.0' },
    'node_modules/kept': { version: '1.0.0' },
  };
  const project = await recorded({
    'src/index.ts': "import 'kept';",
    'package.json': manifest({ dependencies }),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, requires: true, packages }),
  });
  expect(await project.apply(['gone'])).toMatchObject({ status: 0 });
  expect(project.read('package.json')).toBe(manifest({ dependencies: { kept: '1.0.0' } }));
  expect(Object.keys(JSON.parse(project.read('package-lock.json')).packages)).toEqual([
    '',
    'node_modules/kept',
  ]);
});
