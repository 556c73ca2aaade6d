import { createHash } from 'node:crypto';
import { InvalidInputError, RefusedError } from '@steward/api';
import type { LogExtent } from '@steward/service';

/** A reader has had all events up to and including `sequence`. */
export interface Cursor {
  /** From `sourceOf`. */
  source: string;
  sequence: number;
  /** When that event was stored, or 0 if it was gone. A stream that lost its end gives its numbers out again. */
  storedAt: number;
}

const digest = (text: string, length: number) =>
  createHash('sha256').update(text).digest('hex').slice(0, length);

export const sourceOf = ({ identity }: LogExtent, cluster: string) => digest(`${cluster} ${identity}`, 10);

export function formatCursor({ source, sequence, storedAt }: Cursor): string {
  const text = `${source}-${sequence.toString(36)}-${storedAt.toString(36)}`;
  // A cursor that was copied wrongly must not pass for another.
  return `${text}-${digest(text, 6)}`;
}

export function parseCursor(text: string): Cursor {
  const [source = '', sequence = '', storedAt = ''] = text.split('-');
  const cursor = { source, sequence: parseInt(sequence, 36), storedAt: parseInt(storedAt, 36) };
  if (formatCursor(cursor) === text) return cursor;
  throw new InvalidInputError(
    `${JSON.stringify(text.slice(0, 80))} is not a cursor. Give the "cursor" of an event, whole.`,
    { reason: 'cursor_malformed', field: 'after' },
  );
}

const WAY_OUT = 'Read the present state, and watch again without it.';

/** Refuses a cursor unless the log still has all that came after it. `storedAt` is of the event that has its number now. */
export function requireUnbroken(cursor: Cursor, cluster: string, extent: LogExtent, storedAt: number): void {
  const isRewritten = cursor.sequence > extent.last || (storedAt > 0 && storedAt !== cursor.storedAt);
  if (cursor.source !== sourceOf(extent, cluster) || isRewritten) {
    throw new RefusedError(
      `the cursor is from another stream of events: another cluster's, or one from before a restore or a loss of NATS's data. ${WAY_OUT}`,
      { reason: 'cursor_foreign', field: 'after' },
    );
  }
  if (cursor.sequence + 1 < extent.first) {
    throw new RefusedError(
      `the cursor is too old: events after it have expired (see STEWARD_KEEP_EVENTS). ${WAY_OUT}`,
      { reason: 'cursor_expired', field: 'after' },
    );
  }
}
