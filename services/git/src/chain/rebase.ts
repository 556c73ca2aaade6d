import { present } from '@steward/api';
import type { Mirror } from '../mirror/mirror';
import type { Tip } from '../mirror/refs';
import type { Attributes } from './attributes';
import type { Group } from './autosquash';
import type { Commit } from './commits';
import { nameOf, readEdits, touchesFile, type Edit } from './diffs';
import { throwaway } from './drafts';
import { applyPlainly, type Importer } from './importer';
import { applyDifference } from './merge';

export interface Rebase {
  /** None of their commits is a root. */
  groups: Group[];
  onto: Tip;
  /** The whole change, merged with `onto`. */
  result: Tip;
}

/**
 * The tree after each group, if they are applied one by one. The last is always the result's, so a rebase lands the
 * same files as a squash would, with whatever its authors settled in merges of their own.
 */
export async function replay(
  mirror: Mirror,
  importer: Importer,
  attributes: Attributes,
  { groups, onto, result }: Rebase,
): Promise<{ group: Group; tree: string }[]> {
  async function pick(tip: Tip, { parents: [from], tree: to }: Commit, edits: Edit[]): Promise<Tip> {
    const applied = await applyPlainly(importer, throwaway(tip.commit), edits);
    if (applied) return applied;
    const merge = await applyDifference(mirror, importer, attributes, {
      from: present(from),
      to,
      onto: tip.tree,
    });
    const merged = await importer.commitTree(throwaway(tip.commit), merge.tree);
    if (merge.outcome === 'clean') return merged;

    // The change as a whole merges, so a later commit settles these files. They are taken as it leaves them.
    await importer.flush();
    const [marked = [], settled = []] = await readEdits(
      mirror,
      [merged, result].map(({ commit }) => ({ from: tip.commit, to: commit })),
    );
    const conflicts = new Set(merge.files);
    const taken = [
      ...marked.filter((edit) => !conflicts.has(nameOf(edit))),
      ...settled.filter((edit) => conflicts.has(nameOf(edit))),
    ];
    return present(await importer.commitEdits(throwaway(tip.commit), taken, () => true));
  }

  const all = groups.flatMap(({ commits }) => commits);
  const diffs = await readEdits(
    mirror,
    all.map(({ id, parents }) => ({ from: present(parents[0]), to: id })),
  );
  const editsOf = new Map(all.map((commit, index) => [commit, present(diffs[index])]));
  const steps: { group: Group; tree: string }[] = [];
  let tip = onto;
  for (const group of groups) {
    const before = tip.tree;
    for (const commit of group.commits) tip = await pick(tip, commit, present(editsOf.get(commit)));
    // As git does, this drops a commit that the target has already, and keeps one that was empty on purpose.
    const wasEmpty = !group.commits.some((commit) => editsOf.get(commit)?.some(touchesFile));
    if (tip.tree !== before || wasEmpty) steps.push({ group, tree: tip.tree });
  }
  const last = steps.pop()?.group ?? present(groups.at(-1));
  return [...steps, { group: last, tree: result.tree }];
}
