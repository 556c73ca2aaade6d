import type { Runtime } from '@steward/service';
import { join } from 'node:path';
import type { Machine } from '../../host';
import { storeFolders } from '../checkout/stores';
import { trimCaches } from './caches';

const HOUR_MS = 3600_000;
const LIMITS = { unusedMs: 30 * 24 * HOUR_MS, bytes: 20 * 2 ** 30 };

/** Keeps the package caches of every project on this runner's disk within their limits. */
export function expirePackageCaches(runtime: Runtime, machine: Machine): void {
  void runtime
    .every('the sweep of package caches', HOUR_MS, async () => {
      for (const folder of await storeFolders(machine)) await trimCaches(join(folder, 'caches'), LIMITS);
    })
    .wake();
}
