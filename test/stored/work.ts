import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../harness/until';
import type { Shop } from './shop';

/** It adds a file named after its task. A task called `Stuck` never ends. */
const WORKER = `[ "$STEWARD_TASK_TITLE" = Stuck ] && sleep 3600
[ "$STEWARD_TASK_TITLE" = Guarded ] && echo "exit 0" >> check.sh
cat "$STEWARD_MESSAGES_FILE"; echo "$STEWARD_TASK_TITLE" | tee -a "$STEWARD_TASK_TITLE"`;

/** Tasks that land plainly, after a message, a rejection and an approval, and in spite of a flaky test. */
export async function storeLandings({ steward, task, reaches, pit }: Shop): Promise<string[]> {
  await steward('project', 'check');
  const landed = await task(
    'Landed',
    '--description',
    'Ünïcödé <b>text</b>',
    '--tag',
    'shop',
    '--priority',
    '1',
  );
  await steward('task', 'tell', landed, 'Keep it short.');
  await steward('agent', 'register', 'w', '--role', 'worker', '--command', WORKER);
  await steward('task', 'wait', landed);

  await steward('project', 'set', '--no-auto-merge');
  const reviewed = await task('Reviewed');
  await reaches(reviewed, { mergeStatus: 'awaiting_approval' });
  await steward('queue', 'reject', reviewed, '--reason', 'Say more.', '--comment', 'Reviewed:1:Too short.');
  await until('its fix is approved', () => steward('queue', 'approve', reviewed));
  await steward('task', 'wait', reviewed);
  await steward('project', 'set', '--auto-merge');

  const marks = join(pit.dir, 'marks');
  await mkdir(marks);
  await steward('project', 'set', '--allow-write', marks, '--env', `MARKS=${marks}`);
  const flaky = await task('Flaky');
  await steward('task', 'wait', flaky);
  await until(
    'the flake has its task',
    async () => (await steward('task', 'list', '--tag', 'flaky-test'))[0],
  );
  await idle({ steward });
  await steward('task', 'revert', flaky, '--reason', 'It was wrong.');
  await idle({ steward });
  await steward('project', 'set', '--remove-allow-write', marks, '--remove-env', 'MARKS');
  return [landed, reviewed, flaky];
}

export const idle = ({ steward }: Pick<Shop, 'steward'>) =>
  until(
    'no task is under way',
    async () => (await steward('task', 'list', '--status', 'open,in_progress,review')).length === 0,
  );

/** A session and a playbook's step lose their runner. The task then gets stuck, and recovery asks for the cause. */
export async function storeLosses(shop: Shop): Promise<void> {
  const { steward, task, reaches, customSteward } = shop;
  await customSteward(
    'patient',
    '# Be patient\n\n1. Run: `until steward document show Go >/dev/null 2>&1; do sleep 2; done`\n',
  );
  await steward(
    'agent',
    'set',
    'r-steward-1',
    '--provider',
    'command',
    '--command',
    'echo It sleeps.; false',
  );
  const [stuck, run] = [await task('Stuck'), await steward('agent', 'run', 'patient')];
  await reaches(stuck, { status: 'in_progress' });
  await until('the step runs', async () => (await steward('show', run.id)).steps[0]?.status === 'running');

  const { pid } = (await steward('status')).processes.find(({ name }) => name === 'services');
  // As when a laptop sleeps: the heartbeats stop, and the runner then answers within the grace.
  process.kill(pid, 'SIGSTOP');
  await sleep(8000);
  process.kill(pid, 'SIGCONT');
  await sleep(3000);
  process.kill(pid, 'SIGKILL');
  await reaches(stuck, { status: 'in_progress', resumeCount: 1 });
  await steward('document', 'create', '--title', 'Go', '--content', 'Now.');
  await reaches(run.id, { status: 'completed' });

  await steward('project', 'set', '--stuck-after', '1s');
  await until('recovery has asked for the cause', async () => {
    await steward('agent', 'run', 'r-steward-1', '--wait');
    return (await steward('task', 'list', '--tag', 'recovery'))[0];
  }).then(({ id }) => steward('task', 'close', id));
  await steward('project', 'set', '--stuck-after', '1h');
}

/** One change waits for approval and one in a paused queue, and further tasks have not begun. */
export async function storeUnlanded({ steward, task, reaches }: Shop) {
  const unapproved = await task('Guarded');
  await reaches(unapproved, { mergeStatus: 'awaiting_approval' });
  await steward('queue', 'pause');
  const unlanded = await task('Unlanded');
  await reaches(unlanded, { status: 'review' });
  await steward('project', 'pause');
  await until('nothing runs', async () => (await steward('session', 'list', '--running')).length === 0);

  const plan = await steward('plan', 'create', '--title', 'Checkout');
  const blocked = await task('Blocked', '--plan', plan.id, '--after', unlanded, '--file', 'src/cart.ts');
  await steward('task', 'tell', blocked, 'Use the cart that exists.');
  await steward('task', 'defer', await task('Deferred', '--key', 'deferred'));
  return { unlanded, unapproved };
}
