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
