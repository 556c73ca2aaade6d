import { LRUCache } from 'lru-cache';

/** The gates that this process has just stored. One that starts here is still wanted, and has no log to clear. */
export const freshGates = new LRUCache<string, true>({ max: 1000, ttl: 2000 });
