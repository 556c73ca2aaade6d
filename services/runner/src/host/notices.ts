import { limits, present } from '@steward/api';
import { requestIdOf } from './errors';
import type { Context } from './context';

export type Notifier = Pick<Context, 'peers' | 'runtime'>;

export interface Notice {
  projectId: string;
  /** Notices with the same key are sent once, whichever runners send them. */
  key: string;
  content: string;
  taskId?: string;
  /** The queue or the task shows the same for as long as it lasts. */
  ofState?: boolean;
}

export async function post(
  { peers }: Notifier,
  to: { channel: string; kind: string; sender?: string },
  { projectId, key, content, taskId, ofState }: Notice,
): Promise<void> {
  await peers.messages.sendMessage({
    ...to,
    project: projectId,
    content: content.slice(0, limits.description).replaceAll('\0', ''),
    taskId,
    ofState,
    requestId: requestIdOf(key),
  });
}

export function escalate(notifier: Notifier, notice: Notice): Promise<void> {
  return post(notifier, { channel: 'inbox', kind: 'escalation' }, notice);
}

export function escalateState(notifier: Notifier, notice: Notice): Promise<void> {
  return escalate(notifier, { ...notice, ofState: true });
}

export async function taskOf({ peers }: Notifier, id: string | undefined) {
  return present((await peers.tasks.getTask({ id })).task);
}
