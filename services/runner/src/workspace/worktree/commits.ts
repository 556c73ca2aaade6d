import { RUNNER } from '@steward/git';
import { LRUCache } from 'lru-cache';
import type { Worktree } from './layout';
import { withMergeAttributes } from './merge-attributes';

export interface Merge {
  tree: string;
  /** The conflicting files' index entries. */
  stages: string[];
  conflicts: string[];
}

export function commitTree(
  worktree: Worktree,
  tree: string,
  parents: string[],
  message: string,
  author = worktree.author,
) {
  return worktree.ask(['commit-tree', tree, ...[...new Set(parents)].flatMap((parent) => ['-p', parent])], {
    input: `${message.replaceAll('\0', '')}\n`,
    env: {
      GIT_AUTHOR_NAME: author.name,
      GIT_AUTHOR_EMAIL: author.email,
      GIT_COMMITTER_NAME: RUNNER.name,
      GIT_COMMITTER_EMAIL: RUNNER.email,
    },
  });
}

/** The trees of commits that sessions have started from. Nothing that an agent could have written is remembered. */
export const startTrees = new LRUCache<string, string>({ max: 1000 });

export async function treeOf(worktree: Worktree, commit: string): Promise<string> {
  return startTrees.get(commit) ?? worktree.ask(['rev-parse', `${commit}^{tree}`]);
}

export async function contains(worktree: Worktree, commit: string, ancestor: string): Promise<boolean> {
  if (commit === ancestor) return true;
  return (
    (await worktree.git(['merge-base', '--is-ancestor', ancestor, commit], { accept: [1] })).exitCode === 0
  );
}

/** Merges by the attributes of `theirs`, without touching any file. The tree holds the markers of any conflicts. */
export async function merge(worktree: Worktree, ours: string, theirs: string): Promise<Merge> {
  const flags = ['--write-tree', '-z', '--no-messages', '--allow-unrelated-histories'];
  // The markers are labelled with the names given here.
  const { stdout, stderr } = await withMergeAttributes(worktree, ours, theirs, (git) =>
    git(['merge-tree', ...flags, 'HEAD', theirs], { accept: [1] }),
  );
  const [tree, ...stages] = stdout.split('\0').filter((part) => part !== '');
  if (tree === undefined) throw new Error(`git merge-tree failed: ${stderr}`);
  const conflicts = new Set(stages.map((stage) => stage.slice(stage.indexOf('\t') + 1)));
  return { tree, stages, conflicts: [...conflicts] };
}
