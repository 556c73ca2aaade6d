import { setTimeout as sleep } from 'node:timers/promises';
import { cleanEnv, succeed } from '../harness/programs';
import type { TestProject } from '../harness/project';
import { startStack, type Stack } from '../harness/stack';
import { check, duration, ratio, time, type Row } from './measure';
import { watchCores } from './usage';

const WORK = 'echo done > "$STEWARD_TASK_ID"';

/** From the import until the last task has closed. */
async function land(project: TestProject, count: number) {
  const { steward } = project;
  const ms = await time(async () => {
    await steward.importTasks('{"title": "Add a file"}\n'.repeat(count));
    while ((await steward.listTasks({ statuses: ['open', 'in_progress', 'review'], limit: 1 })).length > 0)
      await sleep(250);
  });
  check((await project.subjects()).length === count + 1, 'not every task landed once');
  check((await project.untestedTips()).length === 0, 'an untested tip landed');
  return ms;
}

const loop = `for STEWARD_TASK_ID in $(seq 1000); do
  git worktree add -q --detach ../work main
  (cd ../work && ${WORK} && git add -A && git commit -qm 'Add a file')
  git merge -q --ff-only "$(git -C ../work rev-parse HEAD)" && sh -c true && git push -q origin main
  git worktree remove ../work
done`;

export async function* workersSuite(): AsyncGenerator<Row> {
  const stack = await startStack();
  try {
    const [project, plain] = [await stack.project({ slots: 4 }), await stack.project()];
    for (let n = 0; n < 100; n++) await project.worker(`w-${n}`, WORK);
    const cores = watchCores(stack);
    const ms = await land(project, 1000);
    const used = cores();
    const retried = (await project.steward.listTasks()).filter(({ fence }) => fence > 1).length;

    for (const key of ['user.name', 'user.email']) await plain.clone.git('config', key, 'bench');
    const baseline = await time(() =>
      succeed('sh', ['-ec', loop], { cwd: plain.clone.dir, env: cleanEnv(plain.dir) }),
    );
    yield {
      measure: '100 script workers land 1,000 tasks',
      steward: `${duration(ms)}; ${retried} needed a second session`,
      baseline: `${duration(baseline)} for a shell loop of worktree, commit, merge and push`,
      result: ratio(ms, baseline),
      target: { text: 'at most 1.5 ×', met: ms <= 1.5 * baseline },
    };
    yield { measure: 'Cores in use', steward: used, baseline: '', result: '' };
  } finally {
    await stack.stop();
  }
}

async function waitingWork(stack: Stack) {
  const project = await stack.project({ slots: 4 });
  await project.worker('w', `sleep 15; ${WORK}`, 100);
  return land(project, 48);
}

export async function* runnersSuite(): AsyncGenerator<Row> {
  const stack = await startStack({ split: true, env: { STEWARD_MAX_SESSIONS: '4' } });
  try {
    await stack.processes['runner-2']!.stop();
    const one = await waitingWork(stack);
    await stack.addReplica('runner');
    const three = await waitingWork(stack);
    yield {
      measure: '48 tasks that wait for 15 s, on three runners of 4 sessions',
      steward: duration(three),
      baseline: `${duration(one)} on one`,
      result: `${ratio(one, three)} faster`,
      target: { text: 'at least 2.5 ×', met: one >= 2.5 * three },
    };
  } finally {
    await stack.stop();
  }
}
