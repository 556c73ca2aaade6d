import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { root, run } from '../harness';

// Temporal's worker keeps threads of its own, so it gets a process of its own.
const replay = `
  import { readFileSync } from 'node:fs';
  import { Worker } from '@temporalio/worker';
  const results = Worker.runReplayHistories({ workflowBundle: { codePath: 'dist/workflows.js' } }, JSON.parse(readFileSync(0, 'utf8')));
  const errors = {};
  for await (const { workflowId, error } of results) errors[workflowId] = error?.name ?? null;
  console.log(JSON.stringify(errors));
`;

test('each workflow has histories that replay, and one that it could not have made does not', async () => {
  const dir = join(root, 'test', 'histories');
  const files = await readdir(dir);
  const texts = new Map<string, string>();
  for (const file of files) texts.set(file, await readFile(join(dir, file), 'utf8'));
  const index = await readFile(join(root, 'workflows/index.ts'), 'utf8');
  const workflows = [...index.matchAll(/^export \{ (.+) \}/gm)].flatMap(([, names]) => names!.split(', '));
  const typeOf = (text: string) =>
    JSON.parse(text).events[0].workflowExecutionStartedEventAttributes.workflowType.name;
  expect(new Set([...texts.values()].map(typeOf))).toEqual(new Set(workflows));
  // Two histories of one run would be taken for the same.
  texts.set(
    'altered',
    texts
      .get('gate-1.json')!
      .replaceAll('runGate', 'somethingElse')
      .replace(/(RunId": ")\w{4}/g, '$1ffff'),
  );
  const input = JSON.stringify(
    [...texts].map(([workflowId, text]) => ({ workflowId, history: JSON.parse(text) })),
  );

  const { stdout } = await run(process.execPath, ['--input-type=module', '-e', replay], { cwd: root, input });

  expect(JSON.parse(stdout.trim().split('\n').at(-1)!)).toEqual({
    ...Object.fromEntries(files.map((file) => [file, null])),
    altered: 'DeterminismViolationError',
  });
});
