import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError } from '@steward/api';

const RETRY_MS = 500;
const GRACE_MS = 12_000;
const graces = new WeakMap<AbortSignal, AbortSignal>();

/** Repeats a call for as long as its service is unreachable. Once `signal` aborts, a failure is final. */
export async function retryWhileUnavailable<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  for (; ; await pause(RETRY_MS, signal)) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof UnavailableError) || signal.aborted) throw error;
    }
  }
}

/** Aborts some seconds after `stopping`: enough for another service to restart, and less than a stop may take. */
export function graceAfter(stopping: AbortSignal): AbortSignal {
  const known = graces.get(stopping);
  if (known) return known;
  const grace = new AbortController();
  setMaxListeners(0, grace.signal);
  graces.set(stopping, grace.signal);
  const begin = () => void setTimeout(() => grace.abort(), GRACE_MS).unref();
  if (stopping.aborted) begin();
  else stopping.addEventListener('abort', begin);
  return grace.signal;
}

/** Waits, but no longer than until `signal` aborts. Returns whether it waited in full. */
export function pause(ms: number, signal: AbortSignal): Promise<boolean> {
  return sleep(ms, true, { signal }).catch(() => false);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
