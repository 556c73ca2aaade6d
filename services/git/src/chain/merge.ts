import { present } from '@steward/api';
import type { Mirror } from '../mirror/mirror';
import type { Tip } from '../mirror/refs';
import type { Attributes } from './attributes';
import { commitTree } from './commit-tree';
import { throwaway } from './drafts';
import type { Importer } from './importer';

export interface Merge {
  outcome: 'clean' | 'conflict';
  /** After a conflict it holds markers. */
  tree: string;
  files: string[];
}

export interface Sides {
  tip: Tip;
  change: string;
  bases: string[];
}

/** The part of a lineage that a merge needs. */
interface Squashes {
  absorbed: ReadonlySet<string>;
}

const config = {
  'merge.renames': 'true',
  'merge.directoryRenames': 'conflict',
  'merge.renormalize': 'false',
};

/** Merges each change with its tip, without a checkout and in one process. */
export async function mergeChanges(
  mirror: Mirror,
  attributes: Attributes,
  lineage: Squashes,
  merges: Sides[],
): Promise<Merge[]> {
  const pairs: string[] = [];
  for (const sides of merges) pairs.push(`${await withBases(mirror, lineage, sides)} ${sides.change}`);
  return mergePairs(attributes, pairs);
}

/** Applies to the tree `onto` the difference between the commit `from` and the tree `to`, as a cherry-pick does. */
export async function applyDifference(
  importer: Importer,
  attributes: Attributes,
  { from, to, onto }: { from: string; to: string; onto: string },
): Promise<Merge> {
  const ours = await importer.commitTree(throwaway(from), onto);
  const theirs = await importer.commitTree(throwaway(from), to);
  await importer.flush();
  return present((await mergePairs(attributes, [`${ours.commit} ${theirs.commit}`]))[0]);
}

async function mergePairs(attributes: Attributes, pairs: string[]): Promise<Merge[]> {
  if (pairs.length === 0) return [];
  const args = ['merge-tree', '--write-tree', '--stdin', '-z', '--name-only', '--no-messages'];
  const input = `${pairs.join('\n')}\n`;
  const records = (await attributes.git(args, { input, config })).stdout.split('\0\0').slice(0, -1);
  if (records.length !== pairs.length)
    throw new Error(`git made ${records.length} of ${pairs.length} merges`);
  return records.map((record) => {
    const [clean, tree = '', ...files] = record.split('\0');
    return { outcome: clean === '1' ? 'clean' : 'conflict', tree, files };
  });
}

/** Git 2.39 cannot be told a merge base, so a throwaway commit with the tip's tree gets the bases as parents. */
async function withBases(mirror: Mirror, lineage: Squashes, { tip, bases }: Sides): Promise<string> {
  const squashed = bases.filter((base) => base !== tip.commit && lineage.absorbed.has(base));
  return squashed.length === 0
    ? tip.commit
    : commitTree(mirror, throwaway(tip.commit, ...squashed), tip.tree);
}
