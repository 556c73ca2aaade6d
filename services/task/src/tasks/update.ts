import { PermissionDeniedError, RefusedError } from '@steward/api';
import type { Caller } from '@steward/service';
import { forgetGates, isQueued, messagesOf } from '../queue/enqueue';
import { leaveQueue } from '../queue/leave';
import type { Change } from './change';
import type { TaskRecord } from './task';
import { liveFix } from './withdraw';

export type Edits = Partial<
  Pick<
    TaskRecord,
    'title' | 'description' | 'acceptance' | 'priority' | 'tags' | 'files' | 'target' | 'commitMessage'
  >
>;

export async function updateTask(change: Change, task: TaskRecord, edits: Edits): Promise<void> {
  const given = Object.entries<unknown>(edits).filter(([, value]) => value !== undefined);
  if (
    edits.target !== undefined &&
    (task.status === 'in_progress' || task.status === 'review' || task.fixes)
  ) {
    throw new RefusedError(`${task._id} has work under way for its present target. Defer it first.`, {
      reason: 'work_under_way',
      field: 'target',
    });
  }
  Object.assign(task, Object.fromEntries(given));
  if (edits.files) change.emit(task, 'files_freed');
  if (task.target === '') delete task.target;
  if (edits.target !== undefined && task.resolution !== 'merged') delete task.merge;

  const root = task.fixes ? await change.get(task.fixes) : task;
  const current = (await liveFix(change, root)) ?? root;
  if (edits.commitMessage !== undefined) await reword(change, root, current, edits.commitMessage.trim());
  if (isQueued(current) && current.merge.status !== 'merging') {
    Object.assign(current.merge, messagesOf(root));
    change.emit(current, 'queue_changed');
  }
  if (given.length > 0) change.record(task, 'updated', given.map(([name]) => name).join(', '));
}

/** `current` is the task whose commit stands for the root now: the root itself, or its fix. */
async function reword(change: Change, root: TaskRecord, current: TaskRecord, message: string): Promise<void> {
  if (root.resolution === 'merged')
    throw new RefusedError(`${root._id} has landed, so its commit message cannot change`, {
      reason: 'closed',
      field: 'commitMessage',
    });
  for (const task of [root, current]) task.commitMessage = message || undefined;
  // A gate may check messages.
  await forgetGates(change, current);
  const { merge, projectId } = current;
  // This advances the queue's version, which refuses a landing that was decided on the old message.
  if (merge?.status) await change.queue({ projectId, target: merge.target });
  if (merge?.status !== 'merging' && merge?.status !== 'awaiting_push') return;
  // Its candidate has been made, with the old message.
  await leaveQueue(change, current);
}

/** A worker must not rewrite what its work is reviewed against. */
export function refuseOwnCriteria(
  task: TaskRecord,
  { sessionId, name }: Caller,
  { description, acceptance }: { description?: string; acceptance?: string },
): void {
  if (!sessionId || task.createdBy === name || (description ?? acceptance) === undefined) return;
  throw new PermissionDeniedError(
    "a session cannot change the description or the criteria of another's task. Report a blocker instead.",
  );
}
