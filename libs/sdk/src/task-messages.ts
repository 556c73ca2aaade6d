import { isRefusal, NotFoundError, present, RefusedError } from '@steward/api';
import type { TaskMessage } from '@steward/api/task/v1/message';
import type { Connection } from './connection/connection';
import { follow } from './connection/follow';

export interface TaskMessageCalls {
  /**
   * Queues a message for whoever works on a task or its fix, now or next. With `now`, an agent that Steward runs is
   * interrupted for it. Refused with `in_queue`, `closed` or `too_many_messages`.
   */
  tellTask(
    id: string,
    content: string,
    options?: { now?: boolean; requestId?: string },
  ): Promise<TaskMessage>;
  /** Resolves once a message is no longer `queued`. It goes on through outages, until `signal` aborts. */
  waitForDelivery(
    message: Pick<TaskMessage, 'id' | 'taskId'>,
    options?: { signal?: AbortSignal },
  ): Promise<TaskMessage>;
  /** Gives a holder the queued messages of a task, or of all that it holds. They then count as delivered. */
  receiveTaskMessages(claim?: { id?: string; agent?: string; fence?: number }): Promise<TaskMessage[]>;
}

export function taskMessageCalls(api: Connection, project: string): TaskMessageCalls {
  return {
    tellTask: async (id, content, options) =>
      present((await api.tasks.tellTask({ ...options, id, content })).message),
    async waitForDelivery({ id, taskId }, { signal: given } = {}) {
      // A fix task may end before its worker has the message, and the root's next one then gets it.
      const root = present((await api.tasks.getTask({ id: taskId })).task).fixes ?? taskId;
      for await (const { tasks } of follow(api, given, (signal) =>
        api.tasks.watchTasks({ ids: [root] }, { signal }),
      )) {
        const task = tasks.find((it) => it.id === root);
        const message = task?.messages.find((it) => it.id === id);
        if (task && !message) break;
        if (message && message.state !== 'queued') return message;
      }
      throw new NotFoundError(`${taskId} has no message with the id "${id}"`, { field: 'id' });
    },
    receiveTaskMessages: async (claim) =>
      (await api.tasks.receiveTaskMessages({ project, ...claim })).messages,
  };
}

/** Puts the messages for which a completion is refused into its error, so that the next try can pass. */
export async function withUnread<T>(
  api: Connection,
  { id, agent, fence }: { id: string; agent?: string; fence?: number },
  completion: Promise<T>,
): Promise<T> {
  try {
    return await completion;
  } catch (cause) {
    if (!isRefusal(cause, 'unread_messages')) throw cause;
    const { messages } = await api.tasks.receiveTaskMessages({ id, agent, fence });
    const texts = messages.map(({ sender, content }) => `From ${sender}:\n${content}`);
    const lead = `${id} has messages that you had not read. Act on them, and then complete it again.`;
    throw new RefusedError([lead, ...texts].join('\n\n'), { reason: cause.reason, cause });
  }
}
