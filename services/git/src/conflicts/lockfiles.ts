import { present, type Init } from '@steward/api';
import type { PlanLockfilesResponse, StoreLockfilesResponse } from '@steward/api/internal/git/v1/conflict';
import { acceptLockfile, isLockfile, planLockfile } from '@steward/package-files';
import { attributesOf } from '../chain/attributes';
import { readCommits } from '../chain/commits';
import { nameOf } from '../chain/diffs';
import { throwaway } from '../chain/drafts';
import { withImporter } from '../chain/importer';
import { forkOf, readLineage } from '../chain/lineage';
import { mergeChanges, replaceContents } from '../chain/merge';
import type { ContentConflict } from '../chain/merge-tree';
import { readSides, storeRegenerated } from '../chain/package-files';
import type { Mirror } from '../mirror/mirror';

interface Sides {
  base: string;
  commit: string;
}

type Attempt = Init<StoreLockfilesResponse> | { tree: string; lockfiles: ContentConflict[] };

async function attempt(mirror: Mirror, { base, commit }: Sides): Promise<Attempt> {
  const { tree } = present((await readCommits(mirror, [base], ['--no-walk'])).get(base));
  const [lineage, attributes] = await Promise.all([
    readLineage(mirror, base, [commit]),
    attributesOf(mirror, tree),
  ]);
  const { bases } = forkOf(lineage, commit);
  if (bases.length === 0) return { problem: 'the two have no history in common' };
  if (bases[0] === commit) return { merged: base };

  const sides = { tip: { commit: base, tree }, change: commit, bases };
  const merge = present((await mergeChanges(mirror, attributes, lineage, [sides]))[0]);
  if (merge.outcome === 'clean') {
    const merged = await withImporter(mirror, (it) => it.commitTree(throwaway(base, commit), merge.tree));
    return { merged: merged.commit };
  }
  const lockfiles = merge.contents.filter(({ path }) => isLockfile(path));
  return lockfiles.length > 0 && lockfiles.length === merge.files.length
    ? { tree: merge.tree, lockfiles }
    : { problem: 'more conflicts than the contents of lockfiles' };
}

export async function planLockfiles(mirror: Mirror, sides: Sides): Promise<Init<PlanLockfilesResponse>> {
  const merge = await attempt(mirror, sides);
  if (!('lockfiles' in merge)) return merge;
  const sidesOf = await readSides(mirror, merge.lockfiles);
  const seeds = new Map<ContentConflict, Buffer>();
  const lockfiles = [];
  for (const conflict of merge.lockfiles) {
    const path = nameOf(conflict);
    const plan = planLockfile(path, sidesOf(conflict));
    if ('problem' in plan) return { problem: `${path}: ${plan.problem}` };
    seeds.set(conflict, Buffer.from(plan.seed));
    lockfiles.push({ path, command: plan.command });
  }
  const seeded = await withImporter(mirror, (it) => replaceContents(it, sides.base, merge.tree, seeds));
  return { seeded: seeded.commit, lockfiles };
}

/** The change's own code may have run beside the tool, so nothing that a runner sends is taken on trust. */
export async function storeLockfiles(
  mirror: Mirror,
  sides: Sides,
  contents: Record<string, Uint8Array>,
): Promise<Init<StoreLockfilesResponse>> {
  const merge = await attempt(mirror, sides);
  if (!('lockfiles' in merge)) return merge;
  const sidesOf = await readSides(mirror, merge.lockfiles);
  const results = new Map<ContentConflict, Buffer>();
  for (const conflict of merge.lockfiles) {
    const path = nameOf(conflict);
    const content = contents[path];
    const result = content
      ? acceptLockfile(path, sidesOf(conflict), content)
      : { problem: 'it was not written' };
    if ('problem' in result) return { problem: `${path}: ${result.problem}` };
    results.set(conflict, result.bytes);
  }
  await storeRegenerated(mirror, results);
  const again = await attempt(mirror, sides);
  if ('lockfiles' in again) throw new Error('the lockfiles that were just stored cannot be found');
  return again;
}
