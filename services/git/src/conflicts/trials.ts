import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { present } from '@steward/api';
import type { GitOptions } from '@steward/git';
import { attributesOf, type Attributes } from '../chain/attributes';
import { nameOf } from '../chain/diffs';
import { throwaway } from '../chain/drafts';
import { withImporter } from '../chain/importer';
import { forkOf, readLineage } from '../chain/lineage';
import { mergeChanges } from '../chain/merge';
import { mergeTrees } from '../chain/merge-tree';
import { unsettledPaths } from '../chain/package-files';
import type { Mirror } from '../mirror/mirror';
import type { Tip } from '../mirror/refs';

export interface Branch {
  commit: string;
  /** Where it left the target. */
  bases: string[];
}

/** For each pair, the files in which the two conflict and which the queue would not settle by itself. */
export async function tryPairs(real: Mirror, tip: Tip, pairs: [Branch, Branch][]): Promise<string[][]> {
  if (pairs.length === 0) return [];
  return withoutTrace(real, async (mirror) => {
    const attributes = await attributesOf(mirror, tip.tree);
    // Otherwise one of them would bring part of the target, and a conflict with that is not this pair's.
    const isUneven = ([a, b]: [Branch, Branch]) => a.bases.join() !== b.bases.join();
    const uneven = new Set(pairs.filter(isUneven).flatMap((pair) => pair.map(({ commit }) => commit)));
    const updated = await bringUpToDate(mirror, attributes, tip, [...uneven]);
    const sides = pairs.map((pair) =>
      pair.map(({ commit }) => (isUneven(pair) ? present(updated.get(commit)) : { commit, stale: [] })),
    );

    const merges = await mergeTrees(
      attributes,
      sides.map((pair) => pair.map(({ commit }) => commit).join(' ')),
    );
    return (await unsettledPaths(mirror, attributes, merges)).map((paths, index) => {
      const ignored = new Set(present(sides[index]).flatMap(({ stale }) => stale));
      return paths.map((path) => nameOf({ path })).filter((name) => !ignored.has(name));
    });
  });
}

/** Each commit merged with the tip, and the files in which it conflicts with that. */
async function bringUpToDate(mirror: Mirror, attributes: Attributes, tip: Tip, commits: string[]) {
  const updated = new Map(commits.map((commit) => [commit, { commit, stale: [] as string[] }]));
  if (commits.length === 0) return updated;
  const lineage = await readLineage(mirror, tip.commit, commits);
  const behind = commits
    .map((change) => ({ tip, change, bases: forkOf(lineage, change).bases }))
    .filter(({ bases }) => bases.length > 0 && bases[0] !== tip.commit);
  const merges = await mergeChanges(mirror, attributes, lineage, behind);
  await withImporter(mirror, async (importer) => {
    for (const [index, { change }] of behind.entries()) {
      const { tree, files } = present(merges[index]);
      const { commit } = await importer.commitTree(throwaway(tip.commit, change), tree);
      updated.set(change, { commit, stale: files });
    }
  });
  return updated;
}

/** Lends the mirror with a folder of its own for new objects. Thousands of trial merges would otherwise stay for weeks. */
async function withoutTrace<T>(mirror: Mirror, work: (view: Mirror) => Promise<T>): Promise<T> {
  await mkdir(mirror.scratch, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(mirror.scratch, 'objects-'));
  const within = (options: GitOptions = {}) => ({
    ...options,
    env: { ...options.env, GIT_OBJECT_DIRECTORY: folder },
    config: { ...options.config, 'core.fsync': 'none', 'core.looseCompression': '0' },
  });
  try {
    await mkdir(join(folder, 'info'));
    await writeFile(join(folder, 'info/alternates'), '../../objects\n');
    return await work({
      ...mirror,
      git: (args, options) => mirror.git(args, within(options)),
      start: (args, options) => mirror.start(args, within(options)),
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
