import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoresCase } from '@steward/git';
import { bareAt, initBare, type Bare } from './bare';
import { createGuard, type Guard } from './guard';
import { findLocks } from './locks';
import { createMutex, type Mutex } from './mutex';

export { durable, mirrorConfig } from './bare';

/** A project's bare repository. A command that meets damage or a stale lock is run again once that is mended. */
export interface Mirror extends Bare {
  /** For files that must not outlive the process. */
  scratch: string;
  ignoresCase: boolean;
  guard: Guard;
  /** Held from reading `refs/heads` to writing it. */
  branchLock: Mutex;
  keepLock: Mutex;
}

/** Also clears what a killed process left behind, so call it once, before the mirror is used. */
export async function openMirror(directory: string): Promise<Mirror> {
  const scratch = join(directory, 'scratch');
  const leftovers = [scratch, ...(await findLocks(directory)).keys()];
  await Promise.all(leftovers.map((path) => rm(path, { recursive: true, force: true })));
  const bare = bareAt(directory);
  const guard = createGuard(bare);
  return {
    directory,
    scratch,
    ignoresCase: ignoresCase(directory),
    guard,
    git: (args, options) => guard.run(() => bare.git(args, options)),
    start: (args, options) => guard.watch(args, bare.start(args, options)),
    branchLock: createMutex(),
    keepLock: createMutex(),
  };
}

/** Replaces whatever is in `directory`. */
export async function createMirror(directory: string): Promise<Mirror> {
  await rm(directory, { recursive: true, force: true });
  await initBare(directory);
  return openMirror(directory);
}
