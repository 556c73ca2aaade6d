import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { GitError } from '@steward/git';
import type { Logger } from '@steward/service';
import { filterConfig } from './checkout/attributes';
import { checkOut } from './checkout/contents';
import { isMachineFault, removeTree, type Context } from '../host';
import {
  checkoutIn,
  copyIndex,
  writeRepository,
  type Checkout,
  type LargeFiles,
} from './checkout/repository';
import { stampOf, tidy, type UsedCheckout } from './tidy';

export interface GateCheckout extends UsedCheckout {
  /** To be stamped before the first command runs. */
  stamp: string;
  /** Set once the stamp is, since only then can everything that was written be found and undone. */
  reusable: boolean;
}

/** Git could not write a commit's files, for no fault of the machine that it could name. */
export class CheckoutError extends Error {
  override readonly name = 'CheckoutError';
}

export type CheckoutPool = ReturnType<typeof checkoutPool>;

interface Spare {
  number: number;
  since: number;
  tidied: boolean;
  /** Undefined if it had to be removed. */
  checkout: Promise<GateCheckout | undefined>;
}

/** A project's checkouts for gates or for sessions. Each is tidied after its use, so that the next only writes what differs. */
export function checkoutPool(folder: string, objects: string, log: Logger) {
  const taken = new Set<number>();
  const spares: Spare[] = [];
  const folderOf = (number: number) => join(folder, String(number));

  async function create(number: number): Promise<GateCheckout> {
    await removeTree(folderOf(number));
    const checkout = checkoutIn(folderOf(number), objects);
    await mkdir(checkout.path, { recursive: true });
    writeRepository(checkout.privateDir);
    return { ...checkout, stamp: stampOf(checkout), reusable: false };
  }

  function takeSpare(): Spare | undefined {
    const ready = spares.findLastIndex(({ tidied }) => tidied);
    return spares.splice(Math.max(ready, 0), 1)[0];
  }

  function takeNumber(): number {
    let number = 0;
    while (taken.has(number)) number++;
    taken.add(number);
    return number;
  }

  async function discard(number: number): Promise<void> {
    await removeTree(folderOf(number));
    taken.delete(number);
  }

  function giveBack(number: number, checkout: GateCheckout | undefined): void {
    async function recycle() {
      try {
        if (checkout?.reusable && (await tidy(checkout))) return checkout;
      } catch (err) {
        log.debug({ err }, 'a checkout could not be tidied and will be made anew');
      }
      await removeTree(folderOf(number)).catch(() => undefined);
      return undefined;
    }
    const spare: Spare = {
      number,
      since: performance.now(),
      tidied: false,
      checkout: recycle().finally(() => (spare.tidied = true)),
    };
    spares.push(spare);
  }

  return {
    /**
     * Lends a checkout whose `HEAD` is `commit`, and which holds nothing that an earlier gate wrote.
     * `refs` are further files for its `.git`.
     */
    async use<T>(
      commit: string,
      work: (checkout: GateCheckout) => Promise<T>,
      refs?: Record<string, string>,
      largeFiles?: LargeFiles,
    ): Promise<T> {
      const spare: Pick<Spare, 'number'> & Partial<Spare> = takeSpare() ?? { number: takeNumber() };
      let checkout: GateCheckout | undefined;
      try {
        checkout = (await spare.checkout) ?? (await create(spare.number));
        checkout.reusable = false;
        checkout.largeFiles = largeFiles;
        await checkOut(checkout, commit).catch((error: unknown) => {
          throw error instanceof GitError && !isMachineFault(error) ? new CheckoutError(error.detail) : error;
        });
        const config = filterConfig(checkout.rules);
        writeRepository(join(checkout.path, '.git'), { head: commit, borrow: objects, config, files: refs });
        await copyIndex(checkout);
        return await work(checkout);
      } finally {
        giveBack(spare.number, checkout);
      }
    },

    /** Takes over the files of a stamped worktree in which nothing runs any more. */
    async adopt(worktree: Checkout): Promise<void> {
      const number = takeNumber();
      let checkout: GateCheckout | undefined;
      try {
        checkout = await create(number);
        await rename(stampOf(worktree), checkout.stamp);
        await moveFiles(worktree, checkout);
        checkout.reusable = true;
      } catch (err) {
        log.debug({ err }, "a worktree's files could not be kept for the next");
      }
      giveBack(number, checkout);
    },

    /** Gives an empty worktree the files of a spare checkout, if there is one. `checkOut` must follow. */
    async fill(worktree: Checkout): Promise<void> {
      const spare = takeSpare();
      if (!spare) return;
      try {
        const checkout = await spare.checkout;
        if (checkout) await moveFiles(checkout, worktree);
      } catch (err) {
        // Git writes whatever an index names and the folder lacks.
        log.debug({ err }, 'a spare checkout could not be used');
      }
      await discard(spare.number).catch(() => undefined);
    },

    /** Removes the checkouts that have not been used for this long. */
    async trim(idleMs: number) {
      for (let [spare] = spares; spare && performance.now() - spare.since >= idleMs; [spare] = spares) {
        spares.shift();
        await spare.checkout;
        await discard(spare.number);
      }
    },
  };
}

/** Moves the files alone, with the runner's own index of them. */
async function moveFiles(from: Checkout, to: Checkout): Promise<void> {
  await rename(join(from.privateDir, 'index'), join(to.privateDir, 'index'));
  await rename(from.path, to.path);
  to.writtenBy = from.writtenBy;
}

/** By folder. */
const pools = new Map<string, CheckoutPool>();

/** Checkouts never pass between these users. A trusted gate's holds what its setup made with secrets. */
export function poolOf(
  { machine, cluster, runtime }: Context,
  projectId: string,
  user: 'gates' | 'forks' | 'agents',
  objects: string,
): CheckoutPool {
  const folder = join(machine.gates, cluster, projectId, user === 'gates' ? '' : user);
  const pool = pools.get(folder) ?? checkoutPool(folder, objects, runtime.log);
  pools.set(folder, pool);
  return pool;
}

/** Removes this runner's spare checkouts that have not been used for this long. */
export async function trimSpareCheckouts(idleMs: number): Promise<void> {
  for (const pool of pools.values()) await pool.trim(idleMs);
}
