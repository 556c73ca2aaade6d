import { statfsSync } from 'node:fs';
import { isInUse } from '@steward/process';
import { stampTime } from '../host';
import { countEntries, readIndex } from './checkout/index-file';
import type { Checkout } from './checkout/repository';
import type { CheckoutPool } from './pool';
import { stampOf } from './tidy';

const TMPFS = 0x01021994;
/** Fewer files are written anew in less time than the programs take that tidy them. */
const FEWEST_FILES = 200;

/**
 * Whether all that commands do to files in this folder can be found afterwards. Only in a sandbox on Linux is every
 * process sure to end with its command, and tmpfs does not date a write through a memory map.
 */
export function canReuseFiles(folder: string, { sandbox }: { sandbox: boolean }): boolean {
  return sandbox && process.platform === 'linux' && statfsSync(folder).type !== TMPFS;
}

export async function isWorthReusing(worktree: Checkout): Promise<boolean> {
  return countEntries(await readIndex(worktree)) >= FEWEST_FILES;
}

/** Call it between the checkout and the first command. Returns what gives the files to the pool once the work is saved. */
export async function watchForReuse(pool: CheckoutPool, worktree: Checkout): Promise<() => Promise<void>> {
  await stampTime(stampOf(worktree));
  return async () => {
    if (!isInUse(worktree.path)) await pool.adopt(worktree);
  };
}
