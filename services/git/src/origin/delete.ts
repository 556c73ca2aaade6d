import { UnavailableError } from '@steward/api';
import type { BranchAt } from '../work/branches';
import { checkedOutBranches, defaultBranch, listOrigin } from './listing';
import { findLongLived } from './long-lived';
import type { Origin } from './origin';
import { push } from './push';

/** Deletes each branch that is still at its commit and may go. Returns the origin's words if it refused any. */
export async function deleteOriginBranches(
  origin: Origin,
  branches: BranchAt[],
  targets: string[],
): Promise<string | undefined> {
  if (branches.length === 0) return undefined;
  const tips = targets.flatMap((name) => origin.tips().get(name)?.commit ?? []);
  const [listing, checkedOut, longLived] = await Promise.all([
    listOrigin(origin),
    checkedOutBranches(origin),
    findLongLived(origin.mirror, branches, tips),
  ]);
  const stay = new Set([
    ...targets,
    ...longLived,
    ...checkedOut.keys(),
    listing.head,
    defaultBranch(origin, listing, checkedOut),
  ]);
  const doomed = new Map(
    branches
      .filter(({ name, commit }) => !stay.has(name) && listing.branches.get(name) === commit)
      .map(({ name, commit }) => [name, { branch: name, from: commit, to: '' as const }]),
  );
  if (doomed.size === 0) return undefined;

  const { outcome, words } = await push(origin, [...doomed.values()]);
  if (outcome === 'unknown') {
    throw new UnavailableError(`the push to ${origin.url} got no answer: ${words}`, {
      reason: 'origin_unreachable',
    });
  }
  await origin.fetch();
  return outcome === 'refused' ? words : undefined;
}
