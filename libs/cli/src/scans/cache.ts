import { statSync } from 'node:fs';
import type { CacheOptions } from '@steward/folder';
import { cacheFolder } from '@steward/process';

/** A scanner's cache, which a new build of this program does not trust. */
export function scanCache(name: string): CacheOptions {
  return { folder: cacheFolder(name), version: String(statSync(new URL(import.meta.url)).ctimeMs) };
}
