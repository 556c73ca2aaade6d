import { present } from '@steward/api';
import type { Mirror } from '../mirror/mirror';
import type { Tip } from '../mirror/refs';
import type { Attributes } from './attributes';
import { commitTree } from './commit-tree';
import { nameOf } from './diffs';
import { throwaway } from './drafts';
import { withImporter, type Importer } from './importer';
import { mergeTrees, type ContentConflict } from './merge-tree';
import { findRegenerated, mergeManifests } from './package-files';

export interface Merge {
  outcome: 'clean' | 'conflict';
  /** After a conflict it holds markers. */
  tree: string;
  files: string[];
  /** One for each of `files` if nothing but contents conflicts, and otherwise none. */
  contents: ContentConflict[];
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

/** Merges each change with its tip, without a checkout and in one process. */
export async function mergeChanges(
  mirror: Mirror,
  attributes: Attributes,
  lineage: Squashes,
  merges: Sides[],
): Promise<Merge[]> {
  const pairs: string[] = [];
  for (const sides of merges) pairs.push(`${await withBases(mirror, lineage, sides)} ${sides.change}`);
  return mergePairs(mirror, attributes, pairs);
}

/** Applies to the tree `onto` the difference between the commit `from` and the tree `to`, as a cherry-pick does. */
export async function applyDifference(
  mirror: Mirror,
  importer: Importer,
  attributes: Attributes,
  { from, to, onto }: { from: string; to: string; onto: string },
): Promise<Merge> {
  const ours = await importer.commitTree(throwaway(from), onto);
  const theirs = await importer.commitTree(throwaway(from), to);
  await importer.flush();
  return present((await mergePairs(mirror, attributes, [`${ours.commit} ${theirs.commit}`]))[0]);
}

/** Git's merge, and then manifests by key and the lockfiles that have been regenerated. */
async function mergePairs(mirror: Mirror, attributes: Attributes, pairs: string[]): Promise<Merge[]> {
  const merges = await mergeTrees(attributes, pairs);
  const conflicts = merges.flatMap(({ contents }) => contents);
  const settled = new Map<ContentConflict, Buffer | string>([
    ...(await mergeManifests(mirror, attributes, conflicts)),
    ...(await findRegenerated(mirror, conflicts)),
  ]);
  if (settled.size > 0) {
    await withImporter(mirror, async (importer) => {
      for (const [index, merge] of merges.entries()) {
        const own = new Map(
          merge.contents.flatMap((it) => (settled.has(it) ? [[it, present(settled.get(it))]] : [])),
        );
        if (own.size === 0) continue;
        const [ours = ''] = present(pairs[index]).split(' ');
        merge.tree = (await replaceContents(importer, ours, merge.tree, own)).tree;
        merge.contents = merge.contents.filter((it) => !own.has(it));
        merge.paths = merge.contents.map(({ path }) => path);
        merge.isClean = merge.paths.length === 0;
      }
    });
  }
  return merges.map(({ isClean, tree, paths, contents }) => ({
    outcome: isClean ? 'clean' : 'conflict',
    tree,
    files: paths.map((path) => nameOf({ path })),
    contents,
  }));
}

/** A throwaway commit above `parent`, of `tree` with other contents or blobs for some files. */
export async function replaceContents(
  importer: Importer,
  parent: string,
  tree: string,
  contents: ReadonlyMap<ContentConflict, Buffer | string>,
): Promise<Tip> {
  const edits = [];
  for (const [{ path, mode }, content] of contents) {
    const blob = typeof content === 'string' ? content : await importer.writeBlob(content);
    edits.push({ path, before: undefined, after: `${mode} ${blob}` });
  }
  const marked = await importer.commitTree(throwaway(parent), tree);
  return present(await importer.commitEdits(throwaway(marked.commit), edits, () => true));
}

/** Git 2.39 cannot be told a merge base, so a throwaway commit with the tip's tree gets the bases as parents. */
async function withBases(mirror: Mirror, lineage: Squashes, { tip, bases }: Sides): Promise<string> {
  const squashed = bases.filter((base) => base !== tip.commit && lineage.absorbed.has(base));
  return squashed.length === 0
    ? tip.commit
    : commitTree(mirror, throwaway(tip.commit, ...squashed), tip.tree);
}
