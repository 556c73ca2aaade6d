import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { until, useCluster } from '../harness';
import { release, scripted } from '../harness/agents';
import { endedRuns, messagesWith, runNow } from '../harness/runs';

const stack = useCluster();
const files = {
  'package.json': '{"private": true}',
  'index.js': "import { price } from './lib/price.js';\n",
  'lib/price.js': 'export const price = 1;\n',
  'lib/price-old.js': 'export const price = 0;\n',
};
const warning = /edits only dead files[^]*price-old\.js.*live twin is lib\/price\.js/;
const notesOf = async ({ steward }, { id }) =>
  (await steward.getTask(id)).notes.map(({ message }) => message);

test("after a merge the ledger lands through the gate, and an outside agent's dead edit is flagged", async () => {
  const project = await stack.project({ files });
  await project.steward.registerSteward({ name: 'c', stewardFocus: 'cleanup' });

  const task = await project.submit({ 'lib/price-old.js': 'export const price = 2;\n' });

  const { id, taskId } = await until('a run submits', async () =>
    (await project.steward.listRuns({ agent: 'c' })).findLast((run) => run.taskId),
  );
  await project.waitFor({ id: taskId }, { resolution: 'merged' });
  expect(await project.read('.steward/backlog.md')).toMatch(/price-old\.js.*proposed/);
  expect(await project.read('lib/price-old.js')).toBe('export const price = 2;');
  expect((await project.steward.getRun(id)).findings).toMatchObject([
    { kind: 'dead-file', file: 'lib/price-old.js', taskId },
  ]);
  await endedRuns(project, 'c', 4);
  expect(await notesOf(project, task)).toEqual([expect.stringMatching(warning)]);
  expect(await runNow(project, 'c')).toMatchObject({ status: 'completed', findings: [], taskId: undefined });
  expect(await project.untestedTips()).toEqual([]);
});

test('a worker that edited only a dead file is told, and its reviewer too unless it puts that right', async () => {
  const project = await stack.project({ files });
  const worker = await scripted(project, { name: 'w' }, [
    {
      when: 'edits only dead files',
      times: 1,
      do: [{ run: 'git checkout lib; echo "export const price = 3;" > lib/price.js' }],
    },
    { when: 'Raise', do: [{ run: 'echo // >> lib/price-old.js' }, release('w')] },
  ]);
  await project.steward.updateAgent('m-steward-1', {
    provider: 'command',
    command: `cp "$STEWARD_PROMPT_FILE" ${project.scratch}/$STEWARD_TASK_ID`,
  });
  const review = ({ id }) => readFile(join(project.scratch, id), 'utf8');

  const mended = await project.steward.createTask({ title: 'Raise the price' });
  await project.waitFor(mended, { resolution: 'merged' });
  const stubborn = await project.steward.createTask({ title: 'Raise it again' });
  await project.waitFor(stubborn, { resolution: 'merged' });

  expect(worker.prompts().map(({ text }) => warning.test(text))).toEqual([false, true, false, true]);
  expect(await project.read('lib/price.js')).toBe('export const price = 3;');
  expect([await notesOf(project, mended), warning.test(await review(mended))]).toEqual([[], false]);
  expect(await review(stubborn)).toMatch(warning);
  await messagesWith(project, '@w', 'edits only dead files');

  const submitted = await project.submit({ 'lib/price-old.js': 'export const price = 4;\n' });
  await project.waitFor(submitted, { resolution: 'merged' });
  expect(await review(submitted)).toMatch(warning);
});
