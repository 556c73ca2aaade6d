import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { GitError } from '@steward/git';
import type { Logger } from '@steward/service';
import { filterConfig } from './checkout/attributes';
import { checkOut, hasSubmodules } from './checkout/contents';
import { changedSince, isMachineFault, removeTree } from '../host';
import {
  checkoutIn,
  copyIndex,
  exactPattern,
  homeOf,
  writeRepository,
  type Checkout,
  type LargeFiles,
} from './checkout/repository';
import type { CachedSetup } from './setup/cache';
import { mendInstalled } from './setup/installed';

export interface GateCheckout extends Checkout {
  /** The setup whose files it holds. */
  installed?: CachedSetup;
  /** To be stamped just before the gate's command runs. */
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

/** A project's checkouts for gates. Each is tidied after its gate, so that the next only writes what differs. */
export function checkoutPool(folder: string, objects: string, log: Logger) {
  const taken = new Set<number>();
  const spares: Spare[] = [];
  const folderOf = (number: number) => join(folder, String(number));

  async function create(number: number): Promise<GateCheckout> {
    await removeTree(folderOf(number));
    const checkout = checkoutIn(folderOf(number), objects);
    await mkdir(checkout.path, { recursive: true });
    writeRepository(checkout.privateDir);
    return { ...checkout, stamp: join(checkout.privateDir, 'gate-began'), reusable: false };
  }

  function take(): Pick<Spare, 'number'> & Partial<Spare> {
    const ready = spares.findLastIndex(({ tidied }) => tidied);
    const [spare] = spares.splice(Math.max(ready, 0), 1);
    if (spare) return spare;
    let number = 0;
    while (taken.has(number)) number++;
    taken.add(number);
    return { number };
  }

  function giveBack(number: number, checkout: GateCheckout | undefined): void {
    async function recycle() {
      try {
        if (checkout?.reusable && (await tidy(checkout))) return checkout;
        await removeTree(folderOf(number));
      } catch (err) {
        log.debug({ err }, "a gate's checkout could not be tidied and will be made anew");
      }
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
      const spare = take();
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

    /** Removes the checkouts that have not been used for this long. */
    async trim(idleMs: number) {
      for (let [spare] = spares; spare && performance.now() - spare.since >= idleMs; [spare] = spares) {
        spares.shift();
        await spare.checkout;
        await removeTree(folderOf(spare.number));
        taken.delete(spare.number);
      }
    },
  };
}

/** Removes what the gate wrote. The tracked files that it changed come back with the next commit. */
async function tidy(checkout: GateCheckout): Promise<boolean> {
  const { path, installed, stamp } = checkout;
  if (hasSubmodules(checkout)) return false;
  await Promise.all([join(path, '.git'), homeOf(checkout)].map(removeTree));
  const changed = await changedSince(stamp, path);
  // `git clean` leaves a repository that was made inside a tracked folder.
  for (const name of changed) if (basename(name) === '.git') await removeTree(join(path, name));
  if (installed) await mendInstalled(installed, path, changed);
  const kept = (installed?.roots ?? []).map((root) => `--exclude=${exactPattern(root)}`);
  await checkout.git(['clean', '-ffdxq', ...kept]);
  return true;
}
