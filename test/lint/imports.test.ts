import { copyFile, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { root, run } from '../harness/programs';

/** Lints a folder of these files with this repository's rules, and returns each problem's file and rule. */
async function problemsIn(files: Record<string, string>) {
  const cwd = await mkdtemp(join(tmpdir(), 'steward-lint-'));
  try {
    await copyFile(join(root, '.oxlintrc.json'), join(cwd, '.oxlintrc.json'));
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(cwd, path)), { recursive: true });
      await writeFile(join(cwd, path), content);
    }
    const { stdout, status } = await run(join(root, 'node_modules/.bin/oxlint'), ['--format', 'json'], {
      cwd,
    });
    expect(status).toBe(1);
    return JSON.parse(stdout)
      .diagnostics.map((it) => `${it.filename} ${it.code}`)
      .sort();
  } finally {
    await rm(cwd, { recursive: true });
  }
}

test('a cycle fails the lint, even one through a type and a re-export', async () => {
  const problems = await problemsIn({
    'a.ts': "import type { B } from './b';\nexport type A = B[];",
    'b.ts': "export type { B } from './c';",
    'c.ts': "import type * as a from './a';\nexport interface B { a: a.A }",
    'outside.ts': "export type { A } from './a';",
  });

  expect(problems).toEqual(['a.ts', 'b.ts', 'c.ts'].map((file) => `${file} import(no-cycle)`));
});

test('imports in the runner run one way', async () => {
  const folders = ['activities', 'control', 'host', 'workspace'];
  const files = folders.flatMap((from) =>
    folders.map((to) => [
      `services/runner/src/${from}/of/${to}.ts`,
      `import type { X } from '../../${to}/x';`,
    ]),
  );

  expect(await problemsIn(Object.fromEntries(files))).toEqual(
    [
      'host/of/activities',
      'host/of/control',
      'host/of/workspace',
      'workspace/of/activities',
      'workspace/of/control',
    ].map((file) => `services/runner/src/${file}.ts eslint(no-restricted-imports)`),
  );
});
