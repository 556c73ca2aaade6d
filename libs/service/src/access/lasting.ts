import { LRUCache } from 'lru-cache';
import { TTL_MS } from '../events/cache';
import type { Caller } from './caller';

type LookUp = () => Promise<{ caller: Caller; revocations?: number }>;

/**
 * Remembers tokens for as long as none is revoked. Each look-up tells the number of revocations, and so
 * vouches for every token that was found at that number: a thousand agents cost no more look-ups than one.
 */
export function lastingCallers(now = () => performance.now()) {
  const found = new LRUCache<string, { caller: Caller; revocations: number }>({ max: 10_000 });
  let latest = { revocations: NaN, at: now() };
  let renewedAt = -Infinity;

  return {
    /** Call when a token has been revoked. */
    forget: () => void (latest = { revocations: NaN, at: now() }),
    get(hash: string): Caller | undefined {
      const known = found.get(hash);
      if (known?.revocations !== latest.revocations || now() - latest.at >= TTL_MS) return undefined;
      if (now() - Math.max(latest.at, renewedAt) < TTL_MS / 2) return known.caller;
      // One caller looks again early, or all those who came while it did so would have to as well.
      renewedAt = now();
      return undefined;
    },
    async load(hash: string, lookUp: LookUp): Promise<Caller> {
      const at = now();
      const { caller, revocations } = await lookUp();
      if (revocations === undefined) return caller;
      found.set(hash, { caller, revocations });
      if (at > latest.at) latest = { revocations, at };
      return caller;
    },
  };
}
