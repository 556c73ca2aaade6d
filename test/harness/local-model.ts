import { cacheFolder } from '@steward/process';
import { stewardBin, succeed } from './programs';

/** Downloads the default embedding model unless this machine's cache has it, and returns the settings that use it. */
export async function localModelEnv(): Promise<Record<string, string>> {
  const download = () => succeed(process.execPath, [stewardBin, 'memory', 'download']);
  // A connection may break. The files that were finished are kept.
  await download().catch(download).catch(download);
  return { STEWARD_EMBEDDINGS_LOCAL: 'on', STEWARD_CACHE_DIR: cacheFolder('') };
}
