import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { brief, newFolder, projectOf } from './project';

test('a scan with saved links finds what one without does, after each kind of change', async () => {
  const aliasTo = (folder: string) =>
    JSON.stringify({ compilerOptions: { paths: { shared: [`./src/${folder}/x.ts`] } } });
  const project = await projectOf({
    'tsconfig.json': aliasTo('one'),
    'src/index.ts': "import './a';\nimport './later';\n",
    'src/a.ts': "import { x } from 'shared';\nconsole.log(x, `./skins/${x}.ts`, 'deep/named.ts');\n",
    'src/one/x.ts': 'export const x = 1;',
    'src/two/x.ts': 'export const x = 2;',
    'src/skins/dark.ts': 'export const dark = 1;',
    'src/far/deep/named.ts': 'export const named = 1;',
  });
  const cache = { folder: newFolder(), version: '' };
  const seen = new Set<string>();

  for (const change of [
    {},
    { 'tsconfig.json': aliasTo('two') },
    { 'src/later.ts': "import './one/x';" },
    { 'src/a.ts': 'console.log();' },
  ]) {
    await project.write(change);
    const expected = await project.scan();
    for (const _ of ['saving', 'saved']) expect(await project.scan({ cache })).toEqual(expected);
    seen.add(expected.map(brief).join());
  }

  expect(seen.size).toBe(4);
});

test('saved links follow each file that comes or goes', async () => {
  const project = await projectOf({
    'tsconfig.json': JSON.stringify({ compilerOptions: { paths: { shared: ['./src/aliased.ts'] } } }),
    'src/index.ts':
      "import './a';\nimport './b';\nimport './c';\nimport './d';\nimport './e';\nimport './f.scss';\n",
    'src/a.ts': "import './panel';\nimport 'shared';\nimport '~bundled/deep';\n",
    'src/b.ts': "console.log('src/tasks', 'src/later', './worker.js', './logo.png');\n",
    'src/c.ts': "console.log(join(__dirname, 'jobs'));\n",
    'src/d.ts': 'await import(`./skins/${name}.ts`);\n',
    'src/e.ts': "import './plain';\n",
    'src/f.scss': "@use 'mixins';\n",
    'src/plain.ts': 'export const plain = 1;',
    'src/panel/index.ts': 'export const panel = 1;',
    'src/tasks/first.ts': 'export const first = 1;',
    'src/jobs/second.ts': 'export const second = 1;',
  });
  const cache = { folder: newFolder(), version: '' };
  await project.scan({ cache });
  const paths =
    `spare.ts panel.ts plain.ios.ts aliased.ts bundled/deep.ts tasks/third.ts later/fourth.ts worker.ts logo.png
    jobs/fifth.ts skins/dark.ts _mixins.scss`.split(/\s+/);

  for (const [step, path] of [...paths, ...paths].entries()) {
    if (step < paths.length) await project.write({ [`src/${path}`]: `export const v${step} = 1;` });
    else rmSync(join(project.dir, 'src', path));
    expect([path, await project.scan({ cache })]).toEqual([path, await project.scan()]);
  }
});
