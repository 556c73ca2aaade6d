import { present } from '@steward/api';
import type { Event } from '@steward/service';
import { recordGate } from './gates';
import { entryFor, escalateState, taskOf, type Notifier } from '../../host';
import { deferred, rejected } from '../../activities/wording';

/** An agent's own call can use up the last attempt or round, and the history then names the agent. */
const RAN_OUT =
  /^(its fix task \S+ was deferred: )?\d+ (attempts failed\. The last|fix tasks did not get it to land): /;

export async function reportDeferral(notifier: Notifier, event: Event): Promise<void> {
  const { id: key, projectId, data } = event;
  const { reason = '' } = data;
  if (data.undiagnosed && (await hasRecovery(notifier, projectId))) return;
  const [task, entry] = await Promise.all([
    taskOf(notifier, data.taskId),
    entryFor(notifier, event, 'deferred'),
  ]);
  // A fix task's root is deferred with it, and speaks for both.
  if (task.fixes || !(entry?.by === 'steward' || RAN_OUT.test(reason))) return;
  await escalateState(notifier, { projectId, key, taskId: task.id, content: deferred(task, reason) });
}

/** Whether a recovery steward will look into it by itself, and tell people if it must. */
async function hasRecovery({ peers }: Notifier, projectId: string): Promise<boolean> {
  const { agents } = await peers.agents.listAgents({ project: projectId, role: 'steward' });
  return agents.some((it) => it.stewardFocus === 'recovery' && it.maxConcurrentTasks > 0 && !it.stopped);
}

export async function reportRejection(notifier: Notifier, event: Event): Promise<void> {
  const { id: key, projectId, data } = event;
  const [task, entry] = await Promise.all([
    taskOf(notifier, data.taskId),
    entryFor(notifier, event, 'push_rejected'),
  ]);
  const content = rejected(task, entry?.detail ?? 'the origin rejected the push');
  await escalateState(notifier, { projectId, key, taskId: task.id, content });
}

export async function recordEjection(notifier: Notifier, event: Event): Promise<void> {
  const { id: key, projectId, time } = event;
  const taskId = present(event.data.taskId);
  const [{ gates }, entry] = await Promise.all([
    notifier.peers.queue.listGates({ project: projectId, taskId, pageSize: 50 }),
    entryFor(notifier, event, 'test_failed'),
  ]);
  const gate = gates.find(
    ({ status, taskIds, finishedAt }) =>
      status === 'failed' && taskIds.at(-1) === taskId && present(finishedAt) <= present(time),
  );
  // A verdict may rest on another task's gate for the same tree, which the task's own id leads to.
  await recordGate(notifier, gate?.id ?? taskId, {
    projectId,
    key,
    taskId,
    message: entry?.detail ?? 'the gate failed',
  });
}
