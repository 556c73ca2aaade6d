import type { Origin } from '../origin/origin';
import { scanCommits, unapprovedIn } from './history';

declare const checked: unique symbol;

/** A commit that may go to the origin. Whatever sends commits or their Git LFS objects there takes only this. */
export type Cleared = string & { [checked]: true };

export const HOLDS_SECRET = 'one of its commits holds a secret, so it is built again';

/** The last check, against the secrets as they are now. Gives nothing on a hit, and throws if it cannot tell. */
export async function clear(
  origin: Origin,
  { base, tip, approvedSecrets }: { base: string; tip: string; approvedSecrets?: string[] },
): Promise<Cleared | undefined> {
  const scanner = await origin.scanner();
  if (unapprovedIn(await scanCommits(scanner, base, tip), approvedSecrets).size === 0) return tip as Cleared;
  // The chain that is built next then finds the change that is at fault.
  scanner.outdate();
  return undefined;
}

/** A branch's tip on the origin, which a push of it cannot add to. */
export async function alreadyOn(origin: Origin, branch: string): Promise<Cleared> {
  return (await origin.resolve(branch)).commit as Cleared;
}
