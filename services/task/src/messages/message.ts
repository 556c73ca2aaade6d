import type { TaskMessage } from '@steward/api/task/v1/message';
import { stateOf, type Standing, type State } from '../tasks/life';

export interface MessageRecord extends Omit<TaskMessage, 'kind' | 'state' | 'deliveredAt'> {
  kind: 'tell' | 'channel' | 'edit' | 'warning';
  deliveredAt?: Date;
  /** The requests that sent it and that received it, so that a repeat of either has the same answer. */
  sentBy?: string;
  receivedBy?: string;
}

/** What a task's record has to say of its messages. */
interface Told extends Standing {
  messages?: MessageRecord[];
  claim?: { agent: string };
}

/** A record is read and written whole, so these bound what its messages add to it. */
const MOST = { messages: 100, characters: 200_000 };
const BEFORE_A_WORKER: State[] = ['open', 'in_progress', 'ejected', 'deferred'];

export function unread({ messages = [] }: Pick<Told, 'messages'>): MessageRecord[] {
  return messages.filter(({ deliveredAt }) => !deliveredAt);
}

/** The unread messages that work cannot be finished past. A warning is not worth another turn. */
export function owed(task: Pick<Told, 'messages'>): MessageRecord[] {
  return unread(task).filter(({ kind }) => kind !== 'warning');
}

/** Drops the oldest delivered messages until the rest fit. Undefined if the unread ones alone do not. */
export function fit(messages: MessageRecord[]): MessageRecord[] | undefined {
  const length = messages.reduce((sum, { content }) => sum + content.length, 0);
  if (messages.length <= MOST.messages && length <= MOST.characters) return messages;
  const oldest = messages.find(({ deliveredAt }) => deliveredAt);
  return oldest && fit(messages.filter((message) => message !== oldest));
}

export function toMessage(task: Told, message: MessageRecord): TaskMessage {
  const { deliveredAt } = message;
  if (deliveredAt) return { ...message, deliveredAt, state: 'delivered' };
  const state = BEFORE_A_WORKER.includes(stateOf(task)) ? 'queued' : 'undelivered';
  const recipient = task.status === 'in_progress' ? task.claim?.agent : undefined;
  return { ...message, deliveredAt, state, recipient };
}

export function toMessages(task: Told): TaskMessage[] {
  return (task.messages ?? []).map((message) => toMessage(task, message));
}
