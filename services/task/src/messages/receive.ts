import { RefusedError } from '@steward/api';
import type { TaskMessage } from '@steward/api/task/v1/message';
import type { Change } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';
import { owed, toMessage, unread } from './message';

/** Call in the write that completes a task's work, which then conflicts with one that adds a message. */
export function refuseUnread(task: TaskRecord): void {
  const { length } = owed(task);
  if (length === 0) return;
  throw new RefusedError(
    `${task._id} has ${length === 1 ? 'a message' : `${length} messages`} that its worker has not read. ` +
      `Read with "steward task receive ${task._id}", do what is asked, and then finish it.`,
    { reason: 'unread_messages' },
  );
}

/** Records that `recipient` has the task's unread messages, or those of `ids`, and returns them. */
export async function receive(
  change: Change,
  task: TaskRecord,
  recipient: string,
  ids?: string[],
): Promise<TaskMessage[]> {
  const { request } = change.actor;
  const repeated = task.messages?.filter(({ receivedBy }) => request && receivedBy === request) ?? [];
  const fresh = unread(task).filter(({ id }) => ids?.includes(id) ?? true);
  for (const message of fresh)
    Object.assign(message, { recipient, deliveredAt: new Date(), receivedBy: request });
  if (task.fixes && fresh.length > 0) (await change.get(task.fixes)).messages = task.messages;
  return [...repeated, ...fresh].map((message) => toMessage(task, message));
}
