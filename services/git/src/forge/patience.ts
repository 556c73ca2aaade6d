import { LRUCache } from 'lru-cache';

/** Returns what says whether a key has been asked about for this long. A long gap, as in an outage, starts anew. */
export function overdueAfter(ms: number, now = () => performance.now()) {
  const waits = new LRUCache<string, { since: number; askedAt: number }>({ max: 1000 });
  return (key: string): boolean => {
    const [known, askedAt] = [waits.get(key), now()];
    const since = known && askedAt - known.askedAt < ms ? known.since : askedAt;
    waits.set(key, { since, askedAt });
    return askedAt - since >= ms;
  };
}
