import { RefusedError } from '@steward/api';
import { callOff, isWaiting } from '../pull-requests/proposal';
import type { QueueRecord } from '../records';
import type { Change } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';
import { forgetFailures, isQueued } from './enqueue';

/** Whether it is too late to take a task out of the queue: its commit is part of a landing under way. */
export async function isLanding(change: Change, { projectId, merge }: TaskRecord): Promise<boolean> {
  if (merge?.status !== 'awaiting_push' && merge?.status !== 'merging') return false;
  const queue = await change.queue({ projectId, target: merge.target });
  return queue.landing !== undefined && !isWaiting(queue);
}

/** Takes a queued task out of any landing that can be stopped. It is then in line, until the caller moves it. */
export async function leaveQueue(change: Change, task: TaskRecord): Promise<void> {
  if (!isQueued(task)) return;
  const { target, status } = task.merge;
  if (await isLanding(change, task)) {
    throw new RefusedError(`${task._id} is landing on ${target} now, so it is too late to stop it`, {
      reason: 'landing',
    });
  }
  const queue = () => change.queue({ projectId: task.projectId, target });
  if (status === 'awaiting_push') await requeueUnpushed(change, await queue());
  if (status === 'merging')
    await callOff(change, await queue(), `${task._id} has left the queue, or has a newer commit.`);
  await forgetFailures(change, task);
  delete task.merge.detail;
  change.emit(task, 'queue_changed');
}

/** The commits that wait in the mirror stand on each other, so all of them are built and tested again. */
export async function requeueUnpushed(change: Change, queue: QueueRecord): Promise<void> {
  for (const task of await change.getAll(queue.unpushed?.changes.map(({ taskId }) => taskId) ?? []))
    change.move(task, 'requeue', 'steward');
  delete queue.unpushed;
  // Otherwise the policy would keep the last of them in front, as a change that is under test.
  delete queue.memory;
}
