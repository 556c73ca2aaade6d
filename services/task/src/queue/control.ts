import { RefusedError } from '@steward/api';
import { newEvent } from '@steward/service';
import type { Actor } from '../context';
import { addRound } from '../reviews/rounds';
import { noteScope } from '../reviews/scope';
import type { Store } from '../store';
import { changeTasks, type Change } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';
import { liveFix } from '../tasks/withdraw';
import { contending } from './queue';
import { approveHits } from './secret-hits';

export async function pauseQueue(store: Store, projectId: string): Promise<void> {
  await store.projects.updateOne(
    { _id: projectId },
    { $set: { queuePaused: true }, $inc: { version: 1 } },
    { upsert: true },
  );
}

export function resumeQueue(store: Store, actor: Actor, projectId: string, target: string): Promise<void> {
  return changeTasks(store, actor, async (change) => {
    const { session } = change;
    await store.projects.updateOne(
      { _id: projectId },
      { $unset: { queuePaused: '' }, $inc: { version: 1 } },
      { session },
    );
    await store.queues.updateMany(
      { projectId },
      { $unset: { blocked: '', untested: '' }, $inc: { version: 1 } },
      { session },
    );
    for (const task of await change.find({ 'merge.status': 'failed', projectId })) {
      change.move(task, 'retry');
      delete task.merge?.retryAt;
      delete task.merge?.rejections;
    }
    // One event wakes all of a project's queues.
    const queue = await change.queue({ projectId, target });
    queue.outbox.push(newEvent('queue_changed', queue));
  });
}

/** Approving a root task approves its fix, if that is what waits. */
export async function approveTask(
  change: Change,
  named: TaskRecord,
  commit: string | undefined,
): Promise<void> {
  if (await approveHits(change, named, commit)) return;
  const task = (await liveFix(change, named)) ?? named;
  const entry = await noteScope(change, task);
  // A stacked change may be unable to get as far as its gate, and its own commits can be read all the same.
  const isStacked = entry && entry.on.length > 0 && contending.some((it) => it === task.merge?.status);
  if (!task.merge || (task.merge.status !== 'awaiting_approval' && !isStacked)) {
    throw new RefusedError(
      `${task._id} does not wait for approval: it is ${task.merge?.status ?? task.status}`,
      {
        reason: 'not_awaiting_approval',
      },
    );
  }
  if (commit && !task.commit?.startsWith(commit)) {
    throw new RefusedError(
      `${task._id} now stands at ${task.commit ?? ''}, not ${commit}. Review that commit first.`,
      {
        reason: 'commit_changed',
      },
    );
  }
  if (task.merge.status === 'awaiting_approval') {
    change.move(task, 'approve');
    delete task.merge.detail;
  }
  task.merge.approvedCommit = task.commit;
  const root = task.fixes ? await change.get(task.fixes) : task;
  addRound(root, task, { by: change.actor.name, byPerson: true, verdict: 'approved' });
  change.record(task, 'approved', task.commit);
  change.emit(task, 'queue_changed');
  // A reviewer may have been added while it waited.
  if (!task.merge.reviewed) change.emit(task, 'review_wanted');
}

export function requestPush(store: Store, actor: Actor, projectId: string): Promise<TaskRecord[]> {
  return changeTasks(store, actor, async (change) => {
    await store.queues.updateMany(
      { projectId, unpushed: { $exists: true } },
      {
        $set: { 'unpushed.requested': true },
        $inc: { version: 1 },
        $push: { outbox: newEvent('queue_changed', { ...actor, projectId }) },
      },
      { session: change.session },
    );
    const tasks = await change.find({ 'merge.status': 'awaiting_push', projectId });
    for (const task of tasks) {
      if (task.merge) task.merge.pushRequested = true;
      change.record(task, 'push_requested');
    }
    return tasks.sort((a, b) => (a.merge?.arrival ?? 0) - (b.merge?.arrival ?? 0));
  });
}
