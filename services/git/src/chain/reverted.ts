import { present } from '@steward/api';
import type { Mirror } from '../mirror/mirror';
import { isAncestor, type Tip } from '../mirror/refs';
import { attributesOf } from './attributes';
import { readCommits, type Commit } from './commits';
import { startImporter } from './importer';
import { ancestorsOf, forkOf, type Lineage } from './lineage';
import { applyDifference } from './merge';

/**
 * The commit by which some of a branch landed, if the target has undone that since and the branch has not. A
 * merge takes that work to be there, and would land the branch without it.
 */
export async function findReverted(
  mirror: Mirror,
  lineage: Lineage,
  target: Tip,
  branch: Commit,
): Promise<string | undefined> {
  const isMerged = !lineage.unmerged.has(branch.id);
  const history = [
    ...(isMerged ? await readCommits(mirror, [target.commit, `^${branch.id}`]) : lineage.history).values(),
  ];
  if (history.length === 0) return undefined;

  const held = ancestorsOf(lineage, branch.id);
  const landings = new Map<string, Commit[]>();
  for (const commit of history) {
    const { id, taskId = id, source = '', parents } = commit;
    if (held.has(source) || parents.slice(1).some((parent) => held.has(parent)))
      landings.set(taskId, [...(landings.get(taskId) ?? []), commit]);
  }
  if (landings.size === 0 && isMerged) landings.set(branch.id, [branch]);

  for (const commits of landings.values()) {
    for (const { id } of commits) {
      const revert = revertOf(history, id);
      if (revert && !(await isAncestor(mirror, revert.id, branch.id))) return id;
    }
    // Where it was undone before the branch forked, the branch has brought it back on purpose.
    const bases = await readCommits(mirror, forkOf(lineage, branch.id).bases, ['--no-walk']);
    const trees = [target, branch, ...bases.values()].map(({ tree }) => tree);
    const [inTarget, ...inBranch] = await areUndone(mirror, commits, trees);
    if (inTarget && !inBranch.includes(true)) return present(commits[0]).id;
  }
  return undefined;
}

/** By the sentence that `git revert` writes. A revert that was itself reverted does not count. */
export function revertOf(history: Commit[], reverted: string): Commit | undefined {
  const names = (message: string) =>
    [...message.matchAll(/^This reverts commit ([0-9a-f]{7,})/gm)].some(([, id = '']) =>
      reverted.startsWith(id),
    );
  return history.find(({ id, message }) => id !== reverted && names(message) && !revertOf(history, id));
}

/** For each tree, whether reverting these commits, which are listed newest first, would change nothing. */
async function areUndone(mirror: Mirror, commits: Commit[], trees: string[]): Promise<boolean[]> {
  const [from, parent] = [present(commits[0]).id, commits.at(-1)?.parents[0]];
  if (!parent) return [];
  const to = present((await readCommits(mirror, [parent], ['--no-walk'])).get(parent)).tree;
  const importer = startImporter(mirror);
  try {
    const results = [];
    for (const onto of trees) {
      const merge = await applyDifference(mirror, importer, await attributesOf(mirror, onto), {
        from,
        to,
        onto,
      });
      results.push(merge.outcome === 'clean' && merge.tree === onto);
    }
    return results;
  } finally {
    await importer.close();
  }
}
