import { existsSync } from 'node:fs';
import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { isAlive, noteProcess, repository, until, useStack, waitFor } from '../harness';
import { command, customSteward, messagesWith, runNow } from '../harness/runs';
import { savedWork } from '../harness/work';

const stack = useStack({ split: true });
const runners = ['runner-1', 'runner-2'];
const runnerAt = (path) => runners.find((name) => path.startsWith(stack.dataDir(name)));

afterEach(() => stack.start());

test('a three-step playbook that is killed during step 2 goes on there, on the other runner', async () => {
  const project = await stack.project();
  await customSteward(project, 'c', [
    command('echo 1 >> "$SCRATCH/steps"; echo one > made; echo aside > "$STEWARD_RUN_DIR/note"'),
    command(`echo 2 >> "$SCRATCH/steps"; pwd >> "$SCRATCH/paths"; ${noteProcess('pids')}; echo two >> made
      [ "$(wc -l < "$SCRATCH/paths")" -gt 1 ] || { ${waitFor('never')}; }`),
    command('echo 3 >> "$SCRATCH/steps"; cat "$STEWARD_RUN_DIR/note" >> made'),
  ]);
  const { id } = await project.steward.runSteward('c');
  await project.reached('never');
  const [path] = await project.scratchLines('paths');

  await stack.processes[runnerAt(path)].kill();

  const run = await project.steward.waitForRun(id);
  expect(run).toMatchObject({ status: 'completed', steps: [{ tries: 1 }, { tries: 2 }, { tries: 1 }] });
  expect(await project.scratchLines('steps')).toEqual(['1', '2', '2', '3']);
  await project.waitFor({ id: run.taskId }, { resolution: 'merged' });
  expect(await project.read('made')).toBe('one\ntwo\naside');
  await stack.start();
  await until('its worktree is gone', () => !existsSync(path));
  expect(isAlive((await project.scratchLines('pids'))[0])).toBe(false);
});

test("a killed runner's session is ended, and starts a recovery run that reports it", async () => {
  const project = await stack.project();
  const { steward } = project;
  await project.worker('w', `[ -e "$SCRATCH/path" ] && exit; pwd > "$SCRATCH/path"; ${waitFor('never')}`);
  const task = await steward.createTask({ title: 'Orphan' });
  await project.reached('never');
  const [path] = await project.scratchLines('path');

  await stack.processes[runnerAt(path)].kill();

  await project.waitFor(task, { status: 'closed', resumeCount: 1 });
  await messagesWith(project, '@r-steward-1', task.id);
  const runs = await Promise.all((await steward.listRuns()).map(({ id }) => steward.waitForRun(id)));
  expect(runs.filter(({ trigger }) => trigger.event === 'task_orphaned')).toHaveLength(1);
  expect(runs.flatMap(({ findings }) => findings)).toMatchObject([{ kind: 'lost_session', taskId: task.id }]);
  expect((await steward.listSessions({ agent: 'w' })).at(-1)).toMatchObject({ outcome: 'interrupted' });
  await stack.start();
  await until('its worktree is gone', () => !existsSync(path));
});

test("merged tasks' worktrees and branches are removed on every runner, and all that they held is saved", async () => {
  const project = await stack.project({ removeWorktree: false, deleteBranch: false });
  const { steward } = project;
  await steward.updateAgent('r-steward-1', { triggers: [{ type: 'event', event: 'custom.never' }] });
  await project.worker('w', 'pwd >> "$SCRATCH/paths"; echo 1 > "$STEWARD_TASK_ID"');
  const tasks = [];
  for (const other of runners) {
    await stack.processes[other].stop();
    tasks.push(await project.waitFor(await steward.createTask({ title: other }), { resolution: 'merged' }));
    await stack.start();
  }
  const paths = await project.scratchLines('paths');
  const left = repository(paths[0]);
  await left.commit({ committed: '' });
  await writeFile(join(paths[0], 'README.md'), 'edited');
  await writeFile(join(paths[0], 'untracked'), '');
  expect(await runNow(project, 'r-steward-1')).toMatchObject({ findings: [] });
  await steward.updateProject({ removeWorktree: true, deleteBranch: true });
  await until(
    'both runners answer',
    async () => (await runNow(project, 'r-steward-1', { dryRun: true })).findings.length === 2,
  );
  expect(paths.filter(existsSync).map(runnerAt).sort()).toEqual(runners);

  const { findings } = await runNow(project, 'r-steward-1');

  expect(findings).toMatchObject([{ kind: 'stale_worktree' }, { kind: 'stale_worktree' }]);
  expect(paths.filter(existsSync)).toEqual([]);
  expect(await steward.listBranches()).toEqual([]);
  const saved = await savedWork(
    project,
    tasks[0],
    findings.find(({ taskId }) => taskId === tasks[0].id).commit,
  );
  expect(await saved.files()).toEqual(expect.arrayContaining(['committed', 'untracked']));
  expect(await saved.read('README.md')).toBe('edited');
  expect(await runNow(project, 'r-steward-1')).toMatchObject({ findings: [] });
});

test('a worktree whose work cannot be saved stays', async () => {
  const project = await stack.project({ removeWorktree: false });
  await project.worker('w', 'pwd > "$SCRATCH/path"; echo 1 > a');
  await project.waitFor(await project.steward.createTask({ title: 'Nested' }), { resolution: 'merged' });
  const [path] = await project.scratchLines('path');
  await until(
    'its session has ended',
    async () => (await project.steward.listSessions({ agent: 'w' }))[0].endedAt,
  );
  const nested = repository(join(path, 'nested'));
  await nested.init();
  await nested.commit({ precious: '' });
  await project.steward.updateProject({ removeWorktree: true });

  const { action } = await until(
    'it is found',
    async () => (await runNow(project, 'r-steward-1')).findings[0],
  );

  expect(action).toContain('leave it, as its work cannot be saved');
  expect(await readdir(nested.dir)).toContain('precious');
});

test.each(
  ['STEWARD_MIN_FREE_DISK_MB', 'STEWARD_MIN_FREE_MEMORY_MB'].slice(0, process.platform === 'linux' ? 2 : 1),
)('a runner below %s is reported once, and is given no work', async (setting) => {
  const short = stack.processes['runner-1'];
  await short.stop();
  short.env[setting] = '100000000';
  await stack.start();
  short.env[setting] = '0';
  const project = await stack.project({ test: 'pwd >> "$SCRATCH/paths"' });
  await project.worker('w', 'pwd >> "$SCRATCH/paths"; echo 1 > "$STEWARD_TASK_ID"', 4);

  const { findings } = await until('it is found', async () => {
    const run = await runNow(project, 'r-steward-1');
    return run.findings.length > 0 && run;
  });
  await runNow(project, 'r-steward-1');
  const tasks = await project.steward.importTasks('{"title": "Some"}\n'.repeat(4));
  for (const task of tasks)
    await project.waitFor(task, { resolution: 'merged', attempts: 0, resumeCount: 0 });

  expect(findings).toMatchObject([{ kind: 'low_resources', detail: expect.stringContaining(setting) }]);
  expect(await messagesWith(project, 'inbox', setting)).toHaveLength(1);
  expect(new Set((await project.scratchLines('paths')).map(runnerAt))).toEqual(new Set(['runner-2']));
  await short.stop();
});
