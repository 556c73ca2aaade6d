import { NotFoundError, present } from '@steward/api';
import type { CompareRequest, Version } from '@steward/api/internal/git/v1/change';
import { attributesOf } from '../chain/attributes';
import { withImporter } from '../chain/importer';
import { applyDifference } from '../chain/merge';
import type { Mirror } from '../mirror/mirror';
import { resolve } from '../mirror/refs';
import { findBase } from '../tree/base';
import { readLanding } from './landing';

/** Two commits or trees to compare. */
export interface Sides {
  from: string;
  to: string;
  /** The files of `from` that could not be merged. */
  conflicts: string[];
}

const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

/** `readTip` gives the target's tip, and is not called for a change that has landed. */
export async function findSides(
  mirror: Mirror,
  { version, landed, since }: Partial<Pick<CompareRequest, 'version' | 'landed' | 'since'>>,
  readTip: () => Promise<string>,
): Promise<Sides> {
  const landing = landed && (await readLanding(mirror, landed));
  const before = landing?.at(-1)?.parents[0];
  if (landed && !before && !landed.viaPullRequest)
    return { from: landed.commit, to: landed.commit, conflicts: [] };
  const tip =
    before ?? (landed ? present((await resolve(mirror, [`${landed.commit}^`]))[0]) : await readTip());
  const [from, to] =
    landed && before
      ? [before, landed.commit]
      : [await baseOf(mirror, tip, present(version)), present(version).commit];
  if (!since) return { from, to, conflicts: [] };

  // The earlier version is moved to the present base, so that what the target has gained meanwhile cancels out.
  const earlierBase = await baseOf(mirror, tip, since);
  if (earlierBase === from || earlierBase === EMPTY_TREE) return { from: since.commit, to, conflicts: [] };
  const [earlier = '', onto = ''] = await resolve(mirror, [`${since.commit}^{tree}`, `${from}^{tree}`]);
  const attributes = await attributesOf(mirror, onto);
  const moved = await withImporter(mirror, (importer) =>
    applyDifference(mirror, importer, attributes, { from: earlierBase, to: earlier, onto }),
  );
  return { from: moved.tree, to, conflicts: moved.files };
}

/** Where a version left `tip` and the changes beneath it. */
async function baseOf(mirror: Mirror, tip: string, { commit, beneath }: Version): Promise<string> {
  const [found] = await resolve(mirror, [`${commit}^{commit}`]);
  if (!found) throw new NotFoundError(`the mirror no longer has the commit ${commit}`, { field: 'id' });
  const base =
    (await findBase(mirror, tip, commit, beneath)) ??
    (await mirror.git(['merge-base', tip, commit], { accept: [1] })).stdout.trim();
  return base || EMPTY_TREE;
}
