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

test('saved histories replay, and one that the workflow could not have made does not', async () => {
  const dir = join(root, 'test', 'histories');
  const files = await readdir(dir);
  expect(files).toEqual(
    expect.arrayContaining(['interactive-1.json', 'gate-1.json', 'merge-queue-1.json', 'session-1.json']),
  );
  const texts = new Map<string, string>();
  for (const file of files) texts.set(file, await readFile(join(dir, file), 'utf8'));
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
