import { setImmediate } from 'node:timers/promises';
import { present } from '@steward/api';
import type { Change } from '@steward/api/internal/git/v1/mirror';
import { inert } from '@steward/forge';
import type { Mirror } from '../mirror/mirror';
import type { Tip } from '../mirror/refs';
import { attributesOf, inheritAttributes, isAttributesFile } from './attributes';
import { autosquash, squashed, type Group } from './autosquash';
import { commitTree } from './commit-tree';
import type { Commit } from './commits';
import { readEdits, touchesFile, type Edit } from './diffs';
import { draftOf, strategyOf, type Style } from './drafts';
import { findRaw, findRawInHistory, findUnmergeable } from './filters';
import { applyPlainly, startImporter, type Draft } from './importer';
import { absorb, forkOf, readLineage, type Lineage } from './lineage';
import { mergeChanges } from './merge';
import { replay } from './rebase';
import type { Outcome } from './trial';

export interface Top extends Tip {
  /** The committer's date, in seconds. */
  time: number;
}

export interface Step {
  outcome: Outcome;
  /** The chain's tip after it. */
  top: Top;
  conflicts: string[];
  /** Git would have merged it, but a filter or a secret rules that out. With a `refusal`, the fault is in the change itself. */
  isFiltered?: true;
  refusal?: string;
  /** The ids of the secrets for which it is refused. */
  secrets?: string[];
  /** What differs from the tip before it. */
  edits: Edit[];
}

/**
 * Makes each change's commits, on those before it. A change whose paths the chain has left alone is
 * applied in a process that they all share. Any other is merged by `git merge-tree`.
 */
export async function stack(mirror: Mirror, style: Style, start: Top, changes: Change[]): Promise<Step[]> {
  const commits = changes.map(({ commit }) => commit);
  // Starting the importer holds up this process, so the reads are set going first.
  const reading = Promise.all([readLineage(mirror, start.commit, commits), attributesOf(mirror, start.tree)]);
  await Promise.race([reading, setImmediate()]);
  const importer = startImporter(mirror);
  const steps: Step[] = [];
  const merged: { step: Step; from: string; to: string }[] = [];

  async function add(lineage: Lineage, top: Top, change: Change, known: Map<string, Edit[]>): Promise<Step> {
    const skip = (outcome: Outcome, conflicts: string[] = []) => ({ outcome, top, conflicts, edits: [] });
    const { bases, own } = forkOf(lineage, change.commit);
    if (bases.length === 0) return skip('conflict');
    const [first, ...later] = autosquash(own, change.message);
    if (!first) return skip('empty');
    const planned = known.get(`${bases.join()}..${change.commit}`);
    if (planned && !planned.some(touchesFile)) return skip('empty');

    const before = await attributesOf(mirror, top.tree);
    const draft = draftOf(style, top, rewordable(style, change, own), squashed([first, ...later]));
    let tip = planned && (await applyPlainly(importer, draft, planned));
    let edits = tip && planned;
    if (!tip) {
      await importer.flush();
      const [merge] = await mergeChanges(mirror, before, lineage, [
        { tip: top, change: change.commit, bases },
      ]);
      if (merge?.outcome !== 'clean') return skip('conflict', merge?.files);
      if (merge.tree === top.tree) return skip('empty');
      tip = await importer.commitTree(draft, merge.tree);
    }

    if (planned && !planned.some(isAttributesFile)) inheritAttributes(mirror, tip.tree, before);
    else await importer.flush();
    const after = await attributesOf(mirror, tip.tree);
    if (after.filters.length > 0) {
      edits ??= await editsBetween(top, tip);
      const refusal =
        (await findRaw(mirror, after, edits)) ??
        (strategyOf(style, change) === 'squash' || own.length < 2
          ? undefined
          : await findRawInHistory(mirror, before, own));
      const files = refusal
        ? []
        : await findUnmergeable(mirror, after, edits, { ...present(own.at(-1)), bases });
      if (refusal ?? files.length > 0) return { ...skip('conflict', files), isFiltered: true, refusal };
    }

    const next =
      later.length > 0 && keepsEach(style, change, own)
        ? await rebase(top, change, [first, ...later], tip)
        : await sign(draft, tip);
    absorb(lineage, change.commit, { id: next.commit, parent: top.commit });
    const step: Step = { outcome: 'built', top: next, conflicts: [], edits: edits ?? [] };
    if (!edits) merged.push({ step, from: top.commit, to: next.commit });
    return step;
  }

  async function editsBetween(from: Tip, to: Tip): Promise<Edit[]> {
    await importer.flush();
    return present((await readEdits(mirror, [{ from: from.commit, to: to.commit }]))[0]);
  }

  async function rebase(onto: Top, change: Change, groups: Group[], result: Tip): Promise<Top> {
    const trees = await replay(mirror, importer, await attributesOf(mirror, onto.tree), {
      groups,
      onto,
      result,
    });
    let top = onto;
    for (const [index, { group, tree }] of trees.entries()) {
      const source = index < trees.length - 1 ? group.commits[0].id : change.commit;
      const draft = draftOf(style, top, change, group, source);
      top = await sign(draft, await importer.commitTree(draft, tree));
    }
    return top;
  }

  async function sign(draft: Draft, { commit, tree }: Tip): Promise<Top> {
    const time = draft.committedAt;
    if (!style.signing) return { commit, tree, time };
    await importer.flush();
    return { commit: await commitTree(mirror, draft, tree, style.signing), tree, time };
  }

  try {
    const [lineage, attributes] = await reading;
    const known = await foreseeEdits(mirror, lineage, commits);
    // One process answers for all of the changes.
    await attributes.filtersOf(
      [...known.values()]
        .flat()
        .filter(touchesFile)
        .map(({ path }) => path),
    );
    for (const change of changes) steps.push(await add(lineage, steps.at(-1)?.top ?? start, change, known));
  } finally {
    await importer.close();
  }
  // A merge may have followed a rename, so what it changed is not what its branch did.
  (await readEdits(mirror, merged)).forEach((edits, index) => (present(merged[index]).step.edits = edits));
  return steps;
}

/** A merge would land the commits as they are, so those whose messages must change are squashed. */
function rewordable(style: Style, change: Change, own: Commit[]): Change {
  const mustChange = change.inert && own.some(({ message }) => inert(message, 'plain') !== message);
  return strategyOf(style, change) === 'merge' && mustChange ? { ...change, strategy: 'squash' } : change;
}

/** A task's own message is for one commit, and the commits of another history, as in a subtree, fit no tree of this one. */
function keepsEach(style: Style, change: Change, own: Commit[]): boolean {
  return (
    strategyOf(style, change) === 'rebase' &&
    !change.commitMessage &&
    own.every(({ parents }) => parents.length > 0)
  );
}

/** Each change's edits, by `<base>..<commit>`, from where it forks if all those ahead of it are built. */
async function foreseeEdits(
  mirror: Mirror,
  lineage: Lineage,
  commits: string[],
): Promise<Map<string, Edit[]>> {
  const foreseen = { ...lineage, absorbed: new Set(lineage.absorbed) };
  const pairs = commits.flatMap((to) => {
    const [from, another] = forkOf(foreseen, to).bases;
    absorb(foreseen, to);
    return from && !another && from !== to ? [{ from, to }] : [];
  });
  const edits = await readEdits(mirror, pairs);
  return new Map(pairs.map(({ from, to }, index) => [`${from}..${to}`, present(edits[index])]));
}
