import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Forge, PullRequest } from '../forge';
import type { Workbench } from './workbench';

export interface Trial {
  forge: Forge;
  owner: string;
  /** A connection that remembers nothing, as after a restart. */
  reconnect(): Promise<Forge>;
  bench: Workbench;
  /** The default branch, which is only read, and its tip. */
  main: { branch: string; tip: string };
  signal?: AbortSignal;
  /** What earlier steps have made. */
  made: { base?: string; pull?: PullRequest; label?: number };
}

/** What Steward relies on, and how to see that it holds. */
export type Steps = Record<string, (trial: Trial) => Promise<unknown>>;

export class Skipped extends Error {}

const PATIENCE_MS = 60_000;

export function needed<T>(value: T | undefined): T {
  if (value === undefined) throw new Skipped('it needs a step that did not hold');
  return value;
}

export function same(what: string, found: unknown, wanted: unknown): void {
  if (!isDeepStrictEqual(found, wanted))
    throw new Error(`${what} is ${JSON.stringify(found)}, and should be ${JSON.stringify(wanted)}`);
}

/** Forges do much in the background. */
export async function eventually<T>(
  { signal }: Trial,
  what: string,
  look: () => Promise<T | false | undefined>,
): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let pauseMs = 100; Date.now() < deadline; pauseMs = Math.min(3000, pauseMs * 2)) {
    const found = await look();
    if (found) return found;
    await sleep(pauseMs, undefined, { signal });
  }
  throw new Error(`a minute was not enough for ${what}`);
}
