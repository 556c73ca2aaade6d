import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ChangeStream, Db } from 'mongodb';

/** Bounds the cost of a lost wake-up, and shows what changes with time alone. */
const BACKSTOP_MS = 2000;
const MIN_REST_MS = 20;
const MAX_REST_MS = 2000;
const UPKEEP_MS = 2000;

/**
 * Emits `write` after any replica has written to one of these collections. It follows MongoDB's change stream
 * only while somebody listens.
 */
export function watchWrites(db: Db, collections: string[]): EventEmitter {
  const writes = new EventEmitter().setMaxListeners(0);
  const emit = () => void writes.emit('write');
  let stream: ChangeStream | undefined;

  function close(): void {
    stream?.close().catch(() => undefined);
    stream = undefined;
  }
  function open(): void {
    if (stream) return;
    const opened = db.watch([{ $match: { 'ns.coll': { $in: collections } } }, { $project: { _id: 1 } }]);
    // Its first token says that it has begun. What was written before that is found by looking once more.
    stream = opened.once('resumeTokenChanged', emit).on('change', emit);
    opened.on('error', () => stream === opened && close());
  }

  setInterval(() => (writes.listenerCount('write') > 0 ? open() : close()), UPKEEP_MS).unref();
  return writes.on('newListener', open);
}

/**
 * Yields at once, and again after each `write` that `activity` emits, until aborted. It rests for twice as
 * long as the reader worked, so that a large watch cannot take over the service.
 */
export async function* whenChanged(activity: EventEmitter, signal: AbortSignal): AsyncGenerator<void> {
  let wake: () => void = () => undefined;
  const listener = () => wake();
  const timer = setInterval(listener, BACKSTOP_MS);
  activity.on('write', listener);
  signal.addEventListener('abort', listener);
  try {
    for (;;) {
      const woken = new Promise<void>((resolve) => (wake = resolve));
      const began = Date.now();
      yield;
      const restMs = Math.min(MAX_REST_MS, Math.max(MIN_REST_MS, 2 * (Date.now() - began)));
      await Promise.all([woken, sleep(restMs, undefined, { signal })]);
      signal.throwIfAborted();
    }
  } finally {
    clearInterval(timer);
    activity.off('write', listener);
    signal.removeEventListener('abort', listener);
  }
}
