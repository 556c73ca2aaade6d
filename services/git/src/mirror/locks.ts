import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listFiles, unlessGone } from './files';

const lockFile = /\.lock$|^packed-refs\.new$/;
const LONGEST_WAIT_MS = 5000;
// No git that is alive holds a lock for this long.
const ABANDONED_MS = 120_000;

/** The lock files of a bare repository, with when each was last written. */
export async function findLocks(directory: string): Promise<Map<string, number>> {
  const names = await Promise.all([
    unlessGone(readdir(directory), []),
    ...['refs', 'logs', 'objects/info'].map((folder) => listFiles(directory, folder)),
  ]);
  const locks = new Map<string, number>();
  for (const name of names.flat().filter((it) => lockFile.test(it))) {
    const found = await unlessGone(stat(join(directory, name)), undefined);
    if (found) locks.set(join(directory, name), found.mtimeMs);
  }
  return locks;
}

/**
 * Only this process runs git in a mirror. So a lock was left by a killed git if it outlasts all the
 * commands that were running when it was seen. Returns whether any was removed.
 */
export async function removeStaleLocks(directory: string, running: Set<Promise<unknown>>): Promise<boolean> {
  const before = await findLocks(directory);
  if (before.size === 0) return false;
  const haveEnded = await Promise.race([
    Promise.allSettled(running).then(() => true),
    sleep(LONGEST_WAIT_MS, false, { ref: false }),
  ]);
  const stale = [...(await findLocks(directory))].filter(
    ([file, time]) => before.get(file) === time && (haveEnded || Date.now() - time > ABANDONED_MS),
  );
  await Promise.all(stale.map(([file]) => rm(file, { force: true })));
  return stale.length > 0;
}
