import { isCustomEvent, isPublicEvent } from '@steward/api';
import type { WatchedEvent, WatchEventsResponse } from '@steward/api/events/v1/watch';
import type { EventLog, LogExtent } from '@steward/service';
import { formatCursor, requireUnbroken, sourceOf, type Cursor } from './cursor';

export const EVERY_CUSTOM = 'custom.*';

export interface Watch {
  cluster: string;
  projectId?: string;
  types: string[];
  after?: Cursor;
  since?: Date;
  once: boolean;
}

/** The next batch is read only when the reader has taken the last, so these bound what a slow one costs. */
const BATCH_EVENTS = 200;
const BATCH_BYTES = 256 * 1024;

export async function* watchEvents(
  log: EventLog,
  { cluster, projectId, types, after, since, once }: Watch,
  signal: AbortSignal,
): AsyncGenerator<WatchEventsResponse> {
  const isWanted = (type: string) =>
    (isPublicEvent(type) || isCustomEvent(type)) &&
    (types.length === 0 || types.includes(type) || (isCustomEvent(type) && types.includes(EVERY_CUSTOM)));

  async function storedAt(sequence: number): Promise<number> {
    const stored = sequence > 0 ? await log.next(sequence) : undefined;
    return stored?.sequence === sequence ? stored.storedAt : 0;
  }

  async function verify(cursor: Cursor): Promise<LogExtent> {
    const [extent, time] = await Promise.all([log.extent(), storedAt(cursor.sequence)]);
    requireUnbroken(cursor, cluster, extent, time);
    return extent;
  }

  async function begin(): Promise<Cursor> {
    const extent = await log.extent();
    const sequence = since ? await lastBefore(log, extent, since) : extent.last;
    return { source: sourceOf(extent, cluster), sequence, storedAt: await storedAt(sequence) };
  }

  async function readBatch(from: Cursor, last: number) {
    const events: WatchedEvent[] = [];
    let end = from;
    for (let [count, bytes] = [0, 0]; end.sequence < last && count < BATCH_EVENTS && bytes < BATCH_BYTES;) {
      const stored = await log.next(end.sequence + 1, cluster);
      if (!stored || stored.sequence > last)
        return { events, end: { ...from, sequence: last, storedAt: await storedAt(last) } };
      const { event } = stored;
      end = { ...from, sequence: stored.sequence, storedAt: stored.storedAt };
      [count, bytes] = [count + 1, bytes + stored.bytes];
      if (isWanted(event.type) && (projectId ?? event.projectId) === event.projectId)
        events.push({ ...event, cursor: formatCursor(end) });
    }
    return { events, end };
  }

  let cursor = after ?? (await begin());
  let { last } = await verify(cursor);
  if (!once) yield { events: [], cursor: formatCursor(cursor), more: cursor.sequence < last };

  for await (const _ of log.whenPublished(cluster, isWanted, signal)) {
    ({ last } = await verify(cursor));
    while (once || cursor.sequence < last) {
      const { events, end } = await readBatch(cursor, last);
      // NATS passes over what has expired without a word, so the check comes after the reading.
      ({ last } = await verify(cursor));
      cursor = end;
      yield { events, cursor: formatCursor(cursor), more: cursor.sequence < last };
      if (once) return;
    }
  }
}

/** The sequence number that precedes the first event of this time or later. */
async function lastBefore(log: EventLog, { first, last }: LogExtent, time: Date): Promise<number> {
  let [low, high] = [Math.max(0, first - 1), last];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    const stored = await log.next(middle);
    if (stored && stored.storedAt < time.getTime()) low = middle;
    else high = middle - 1;
  }
  return low;
}
