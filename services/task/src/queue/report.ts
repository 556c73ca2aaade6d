import { newEvent, type Event } from '@steward/service';
import type { QueueRecord } from '../records';
import type { TaskRecord } from '../tasks/task';

/** A report names this many changes and counts the rest, so its size is bounded. */
const NAMED = 20;

/** The reports that a transaction has begun, by its own copy of a queue's record. */
const begun = new WeakMap<QueueRecord, Partial<Record<string, Event>>>();

/** Adds a change to the one event that tells of all that this transaction lands, or of all that it ejects. */
export function addToReport(
  queue: QueueRecord,
  outcome: 'landed' | 'ejected',
  { _id: id, title }: TaskRecord,
  detail: string,
): void {
  const reports = begun.get(queue) ?? {};
  begun.set(queue, reports);
  const event = (reports[outcome] ??= newEvent('queue_report', queue, { target: queue.target, outcome }));
  if (!queue.outbox.includes(event)) queue.outbox.push(event);

  const count = Number(event.data.count ?? 0) + 1;
  event.data.count = String(count);
  if (count > NAMED) return;
  const named = JSON.parse(event.data.changes ?? '[]') as object[];
  event.data.changes = JSON.stringify([...named, { id, title, detail: detail.slice(0, 1000) }]);
}

/** Has a runner look at the queue, since something in it has come to need a person. */
export function reportHold(queue: QueueRecord): void {
  queue.outbox.push(newEvent('queue_held', queue));
}
