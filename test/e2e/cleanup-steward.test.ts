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
  expect(await runNow(project, 'c')).toMatchObject({
    status: 'completed',
    findings: [],
    taskId: undefined,
    summary: expect.stringMatching(/Files: \d+ live, 1 dead, 0 unchecked/),
  });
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

test("a person's decisions land through the gate, and nobody else's", async () => {
  const project = await stack.project({
    autoMerge: false,
    files: {
      ...files,
      'package.json': JSON.stringify({ private: true, scripts: { test: 'sh check.sh' } }),
      'check.sh': 'cd lib; ls | grep -q ^nee && touch ../report.txt',
      'lib/needed.js': 'export const needed = 1;\n',
      'lib/price-older.js': 'export const older = -1;\n',
    },
  });
  const { steward } = project;
  const land = async ({ taskId: id }: { taskId?: string }) => {
    await project.waitFor({ id }, { mergeStatus: 'awaiting_approval' });
    await steward.approveTask(id!);
    await project.waitFor({ id }, { resolution: 'merged' });
  };
  await expect(steward.decideCleanup('remove', ['c-1'])).rejects.toThrow('has no cleanup steward');
  const triggers = [{ type: 'event', event: 'custom.decide' }];
  await steward.registerSteward({ name: 'c', stewardFocus: 'cleanup', triggers });
  await land(await runNow(project, 'c'));
  const [needed, old, older] = (await steward.listCleanupRows()).map(({ id }) => id) as [
    string,
    string,
    string,
  ];

  const agent = stack.connect({
    project: project.id,
    token: (await steward.createToken({ role: 'agent' })).token,
  });
  await expect(agent.decideCleanup('remove', [old])).rejects.toThrow('needs the operator role');
  await agent.emitEvent({ type: 'custom.decide', data: { decision: 'remove', ids: older } });
  await endedRuns(project, 'c', 2);
  expect((await steward.listRuns({ agent: 'c' }))[0]).toMatchObject({ taskId: undefined });
  await expect(steward.decideCleanup('keep', [older])).rejects.toMatchObject({ field: 'reason' });
  await expect(steward.decideCleanup('later', ['c-1'])).rejects.toThrow('has no row c-1');

  const { stdout } = await stack.cli([
    'cleanup',
    'decide',
    'remove',
    old,
    '--wait',
    '--json',
    '--project',
    project.name,
  ]);
  const reason = "--it's | $(read) by cron";
  const kept = await steward.waitForRun((await steward.decideCleanup('keep', [older], { reason })).id);
  const failed = await steward.waitForRun((await steward.decideCleanup('remove', [needed])).id);
  expect(failed).toMatchObject({
    status: 'failed',
    summary: expect.stringContaining('fails without the code'),
  });
  await expect(steward.decideCleanup('later', [old])).rejects.toMatchObject({ reason: 'already_decided' });
  expect(await steward.getPendingCleanup()).toHaveLength(3);
  for (const run of [JSON.parse(stdout), kept, failed]) await land(run);

  expect(await steward.listCleanupRows()).toMatchObject([
    { path: 'lib/needed.js', state: 'wont-fix' },
    { path: 'lib/price-old.js', state: 'done' },
    { path: 'lib/price-older.js', state: 'wont-fix', reason },
  ]);
  expect(await project.read('lib/needed.js')).toContain('needed');
  for (const gone of ['lib/price-old.js', 'report.txt']) await expect(project.read(gone)).rejects.toThrow();
  expect([await steward.getPendingCleanup(), await project.untestedTips()]).toEqual([[], []]);
  await expect(steward.decideCleanup('remove', [older])).rejects.toMatchObject({ reason: 'row_closed' });
});
