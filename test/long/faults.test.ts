import { cp, mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, test } from '@jest/globals';
import { brokenPromises, leaks } from '../faults/checker';
import { inject, planFaults } from '../faults/injector';
import { startWorkload, type Workload } from '../faults/workload';
import { root, startStack, until } from '../harness';
import { sandpit } from '../harness/sandpit';
import { smallDisk } from '../harness/small-disk';

const seed = Number(process.env.STEWARD_TEST_SEED ?? 1);
const rounds = Number(process.env.STEWARD_TEST_ROUNDS ?? 1);
const TASKS_A_ROUND = 200;

const endings: (() => Promise<unknown>)[] = [];
afterEach(async () => {
  for (const end of endings.splice(0).reverse()) await end();
});

/** As the person who is asked why a task was lost twice, and knows that the faults were the cause. */
async function answerRecovery({ project: { steward } }: Workload) {
  const tasks = await steward.listTasks({ statuses: ['open', 'in_progress', 'deferred'] });
  for (const { id, tags, deferredReason } of tasks) {
    if (tags.includes('recovery')) await steward.cancelTask(id).catch(() => undefined);
    else if (deferredReason?.startsWith('it was resumed')) await steward.reopenTask(id);
  }
}

/** Whether or not they all close, the checker says what is wrong. */
function allClosed(workload: Workload, timeoutMs: number) {
  async function unfinished() {
    await answerRecovery(workload);
    const tasks = await workload.project.steward.listTasks({
      statuses: ['open', 'in_progress', 'review', 'deferred'],
    });
    return tasks.filter(
      ({ status, deferredReason }) => status !== 'deferred' || deferredReason?.startsWith('it was resumed'),
    );
  }
  return until(
    'all tasks have closed',
    async () => (await sleep(500), await unfinished()).length === 0,
    timeoutMs,
  ).catch(() => false);
}

/** A home for the servers in which MongoDB and NATS keep their data on a disk that can be filled. */
async function homeOnSmallDisk() {
  const pit = await sandpit();
  const disk = await smallDisk(join(pit.dir, 'disk'));
  endings.push(() => pit.clear(), disk.remove);
  await mkdir(join(pit.dir, 'servers'));
  for (const server of ['mongodb', 'nats']) {
    await mkdir(join(disk.path, server));
    await symlink(join(disk.path, server), join(pit.dir, 'servers', server));
  }
  return { disk, serversHome: pit.dir };
}

test(
  `${TASKS_A_ROUND * rounds} tasks land exactly once while processes are killed or frozen, the disk fills and workflows are terminated (seed ${seed})`,
  async () => {
    const { disk, serversHome } = await homeOnSmallDisk();
    const stack = await startStack({ split: true, serversHome });
    endings.push(() => stack.stop());
    await stack.addReplica('runner');
    const workload = await startWorkload(stack, { badEvery: 40 });
    const faults = planFaults(
      seed,
      rounds,
      Object.keys(stack.processes).filter((name) => name.startsWith('runner')),
    );

    const total = TASKS_A_ROUND * rounds;
    for (const [index, fault] of faults.entries()) {
      const share =
        Math.round((total * (index + 1)) / faults.length) - Math.round((total * index) / faults.length);
      const arrivals = Array.from({ length: share }, (_, n) => sleep(n * 250).then(() => workload.addTask()));
      await Promise.all([inject(stack, disk, fault), ...arrivals]);
    }
    await allClosed(workload, 600_000 * rounds);

    expect(workload.acknowledged.tasks).toHaveLength(total);
    expect(await brokenPromises(workload)).toEqual([]);
    await until('nothing has leaked', async () => (await leaks(stack, workload)).length === 0).catch(
      () => false,
    );
    expect(await leaks(stack, workload)).toEqual([]);
  },
  1_500_000 * rounds,
);

/** A copy of the build in which one place has been changed. */
async function mutant(guard: RegExp, without: string) {
  const pit = await sandpit();
  endings.push(() => pit.clear());
  const dist = join(pit.dir, 'dist');
  await cp(join(root, 'dist'), dist, { recursive: true, filter: (it) => !it.endsWith('node_modules') });
  for (const name of ['node_modules', 'package.json']) await symlink(join(root, name), join(pit.dir, name));
  let found = 0;
  for (const name of (await readdir(dist)).filter((it) => it.endsWith('.js'))) {
    const code = await readFile(join(dist, name), 'utf8');
    if (!guard.test(code)) continue;
    found++;
    await writeFile(join(dist, name), code.replace(guard, without));
  }
  expect(found).toBe(1);
  return dist;
}

test.each([
  [
    'a claim takes only a ready task',
    /\.\.\.move\d*\.filter,(\s+cluster,\s+projectId,\s+)ready: true,/,
    '$1status: { $in: ["open", "in_progress"] },',
    /^two holders/,
  ],
  [
    "a gate's verdict is kept as it was given",
    /(\$set: \{ \.\.\.result\d*, \.\.\.findings\d*), (finishedAt)/,
    '$1, status: "passed", $2',
    /^untested tip/,
  ],
  [
    'a repeated request creates no second task',
    /(heldKey: fields\d*\.key \}\);\s+)remember\(.*/,
    '$1',
    /tasks for \d+ acknowledged/,
  ],
  ['a landing reaches the origin', /(PUSH = \["push",)/, '$1 "--dry-run",', /^not landed once/],
  ["a session's worktree is removed", /(async function retire\(.*\{\n)/, '$1return;', /^worktree/],
])(
  'the checker fails without the guard that %s',
  async (_, guard, without, fault) => {
    const stack = await startStack({ dist: await mutant(guard, without) });
    endings.push(() => stack.stop());
    const workload = await startWorkload(stack, { badEvery: 3 });

    for (let count = 0; count < 4; count++) await workload.addTask();
    // As after an answer that was lost.
    await workload.project.steward.createTask({ title: 'Task 2', requestId: 'create-2' });
    await allClosed(workload, 60_000);

    expect([...(await brokenPromises(workload)), ...(await leaks(stack, workload))]).toContainEqual(
      expect.stringMatching(fault),
    );
  },
  240_000,
);
