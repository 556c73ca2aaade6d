import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { until, useStack, waitFor, type TestProject } from '../harness';

const stack = useStack({ split: true, env: { STEWARD_MAX_SESSIONS: '1', STEWARD_DRAIN: '20s' } });

const runnerOf = (path: string) => stack.processes[/runner-\d/.exec(path)![0]]!;
const runners = () => [stack.processes['runner-1']!, stack.processes['runner-2']!];
const sixTasks = '{"title": "Wait"}\n'.repeat(6);

async function projectThatWaits() {
  const project = await stack.project();
  await project.worker('w', `pwd >> "$SCRATCH/began"; ${waitFor('go')}`, 10);
  return project;
}

/** Expects one session on each runner and no other claim, and then that all the tasks get done. */
async function expectTwoAtOnce(projects: TestProject[]) {
  const fromAll = async <T>(read: (project: TestProject) => Promise<T[]>) =>
    (await Promise.all(projects.map(read))).flat();
  const began = () => fromAll((project) => project.scratchLines('began'));
  const tasks = () => fromAll(({ steward }) => steward.listTasks());
  try {
    await until('each runner has one', async () => (await began()).length === 2);
    expect(new Set((await began()).map(runnerOf)).size).toBe(2);
    expect((await tasks()).flatMap(({ fence }) => fence || [])).toEqual([1, 1]);
  } finally {
    await Promise.all(projects.map((project) => project.release('go')));
    await until('all are done', async () => (await tasks()).every(({ resolution }) => resolution === 'done'));
  }
}

test('a runner takes no more sessions than it may, and the rest wait unclaimed', async () => {
  const project = await projectThatWaits();

  await project.steward.importTasks(sixTasks);

  await expectTwoAtOnce([project]);
});

test('the limit holds for runners that started before the registry', async () => {
  const project = await projectThatWaits();
  const failedSweeps = ({ logPath }) =>
    readFileSync(logPath, 'utf8').split('the dispatch sweep of default failed').length;
  await Promise.all(runners().map((runner) => runner.stop()));
  await stack.processes['agent-registry']!.stop();
  await Promise.all(
    runners().map((runner) => {
      const before = failedSweeps(runner);
      runner.start();
      return until('it has missed the registry', () => failedSweeps(runner) > before);
    }),
  );
  await stack.start();

  await project.steward.importTasks(sixTasks);

  await expectTwoAtOnce([project]);
});

test('the limit holds for projects that are dispatched at the same moment', async () => {
  const projects = await Promise.all([1, 2, 3].map(projectThatWaits));
  await Promise.all(runners().map((runner) => runner.stop()));
  for (const { steward } of projects) await steward.importTasks(sixTasks);

  await stack.start();

  await expectTwoAtOnce(projects);
});

test('on SIGTERM a runner lets its session finish, and exits', async () => {
  const project = await stack.project();
  await project.worker(
    'w',
    `pwd >> "$SCRATCH/began"; [ "$STEWARD_TASK_TITLE" = Quick ] || { ${waitFor('go')}; }; touch $STEWARD_TASK_ID`,
    2,
  );
  const slow = await project.steward.createTask({ title: 'Slow' });
  await project.reached('go');
  const runner = runnerOf((await project.scratchLines('began'))[0]!);

  const stopped = runner.stop();
  await until('it is draining', async () => (await stack.logs()).includes('draining'));
  await project.release('go');
  await stopped;

  expect(await project.waitFor(slow, { resolution: 'merged' })).toMatchObject({ fence: 1, resumeCount: 0 });
  await project.waitFor(await project.steward.createTask({ title: 'Quick' }), { resolution: 'merged' });
  await stack.start();
});

test('a session that outlasts the drain goes on elsewhere, with its uncommitted work', async () => {
  const project = await stack.project();
  await project.worker(
    'w',
    `pwd >> "$SCRATCH/began"; [ -e half ] && exec touch whole; touch half; ${waitFor('never')}`,
  );
  const task = await project.steward.createTask({ title: 'Long' });
  await project.reached('never');

  await runnerOf((await project.scratchLines('began'))[0]!).stop();

  expect(await project.waitFor(task, { resolution: 'merged' })).toMatchObject({ attempts: 0 });
  expect(await project.files()).toEqual(['README.md', 'half', 'whole']);
  expect(new Set((await project.scratchLines('began')).map(runnerOf)).size).toBe(2);
});

test('a runner that stops while the git service restarts still saves its session', async () => {
  await stack.start();
  const project = await stack.project();
  await project.worker(
    'w',
    `pwd >> "$SCRATCH/began"; [ -e half ] && exec touch whole; touch half; ${waitFor('never')}`,
  );
  const task = await project.steward.createTask({ title: 'Long' });
  await project.reached('never');

  await stack.processes.git!.stop();
  const stopped = runnerOf((await project.scratchLines('began'))[0]!).stop();
  // Until just after the drain.
  await sleep(21_000);
  stack.processes.git!.start();
  await stopped;
  await stack.start();

  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.files()).toEqual(['README.md', 'half', 'whole']);
});
