import { RUNNER } from '@steward/git';
import { commitTree, contains, merge, startTrees, type Merge } from './commits';
import type { Worktree } from './layout';

/** What a session begins with. */
export interface Start extends Merge {
  head: string;
  /** The other side of a merge that is in progress. */
  merging?: string;
  /** It holds edits that an earlier session left unfinished. */
  resumed: boolean;
}

export interface StartOptions {
  /** The target's tip. */
  target: string;
  targetName: string;
  /** The task's saved work. */
  commit?: string;
  mergeTarget: boolean;
}

const TRAILER = 'Steward-Snapshot';

/** The message that marks a commit as uncommitted edits on top of `head`. */
export function snapshotMessage(head: string, merging?: string): string {
  return `Unfinished work\n\n${TRAILER}: ${[head, merging].join(' ').trim()}`;
}

/** Git's own wording, which commit linters and release tools pass over. */
export function mergeMessage(branch: string): string {
  return `Merge branch '${branch}'`;
}

export async function findStart(worktree: Worktree, options: StartOptions): Promise<Start> {
  const { target, commit = target } = options;
  const known = commit === target && startTrees.get(target);
  if (known) return { tree: known, stages: [], conflicts: [], resumed: false, head: target };
  const format = `--format=%T%n%P%n%(trailers:key=${TRAILER},valueonly)`;
  const [tree = '', parents = '', trailer = ''] = (await worktree.ask(['log', '-1', format, commit])).split(
    '\n',
  );
  startTrees.set(commit, tree);
  const [base = '', merging] = trailer.split(' ');
  // A snapshot that was landed as it is stays a commit, and so does one that was rebased.
  const resumed = commit !== target && base !== '' && parents.startsWith(base);
  const saved = {
    tree,
    stages: [],
    conflicts: [],
    resumed,
    ...(resumed ? { head: base, merging } : { head: commit }),
  };
  if (!options.mergeTarget || (await contains(worktree, commit, target))) return saved;

  const merged = await merge(worktree, commit, target);
  if (resumed || merged.conflicts.length > 0) return { ...saved, ...merged, merging: target };
  // Its author outlasts `git commit --amend`, and tells the queue that the commit before it was meant.
  const head = await commitTree(
    worktree,
    merged.tree,
    [commit, target],
    mergeMessage(options.targetName),
    RUNNER,
  );
  return { ...merged, head, resumed };
}
