import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { git, GitError, gitText, PLAIN_OUTPUT, remoteGit } from '@steward/git';
import type { Mirror } from '../mirror/mirror';
import type { Cleared } from '../scan/clear';

interface Move {
  target: string;
  base: string;
  tip: Cleared;
}

const operations = {
  MERGE_HEAD: 'a merge',
  CHERRY_PICK_HEAD: 'a cherry-pick',
  REVERT_HEAD: 'a revert',
  sequencer: 'a cherry-pick or a revert',
  'rebase-merge': 'a rebase',
  'rebase-apply': 'a rebase or git am',
  BISECT_LOG: 'a bisection',
};

// Hooks are off because a post-merge hook would run what has just landed with the service's rights.
const config = {
  ...PLAIN_OUTPUT,
  'core.hooksPath': devNull,
  'maintenance.auto': 'false',
  'protocol.version': '2',
  'protocol.file.allow': 'always',
  // Otherwise a branch or a tag called HEAD leaves git without an answer.
  'core.warnAmbiguousRefs': 'false',
};
const FETCH = ['fetch', '--verbose', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
const MERGE = [
  'merge',
  '--ff-only',
  '--no-overwrite-ignore',
  '--no-autostash',
  '--no-verify-signatures',
  '--no-stat',
];

/** Fast-forwards a branch that is checked out in `folder`. Returns what is in the way, if anything is. */
export function advanceCheckout(mirror: Mirror, folder: string, move: Move): Promise<string | undefined> {
  return fastForward(mirror, folder, move).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    return `${folder} cannot be updated: ${error.detail}`;
  });
}

async function fastForward(
  mirror: Mirror,
  folder: string,
  { target, base, tip }: Move,
): Promise<string | undefined> {
  if (!existsSync(folder)) {
    return `${target} is checked out in ${folder}, which is gone. Run "git worktree prune" in the repository.`;
  }
  const [gitDirectory, deleted] = await Promise.all([
    gitText(folder, ['rev-parse', '--absolute-git-dir']),
    deletedAndChanged(mirror, folder, base, tip),
    // With --progress it prints something, which spares the wait that simple-git adds to silence.
    mirror.guard.run(() => remoteGit(folder, [...FETCH, '--progress', mirror.directory, tip], { config })),
  ]);
  const operation = Object.entries(operations).find(([file]) => existsSync(join(gitDirectory, file)));
  if (operation) return `${operation[1]} is in progress in ${folder}. Finish or abort it.`;
  const advice = `uncommitted changes in ${folder} are in the way. Commit, stash or move them.`;
  if (deleted.length > 0) return `${advice}\nDeleted there: ${deleted.slice(0, 20).join(', ')}`;

  const head = await gitText(folder, ['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD'], { config });
  if (head !== `${base}\nrefs/heads/${target}`) return `${folder} has just left ${target}`;
  const { exitCode, stderr } = await git(folder, [...MERGE, tip], {
    accept: [1, 2, 128],
    config: { ...config, [`branch.${target}.mergeOptions`]: '', 'submodule.recurse': 'false' },
    env: { GIT_REFLOG_ACTION: 'steward' },
  });
  if (exitCode === 0) return undefined;
  const words = stderr
    .replace(/^(Please|Aborting).*\n?/gm, '')
    .trim()
    .slice(0, 4000);
  return stderr.includes('overwritten') ? `${advice}\n${words}` : `${folder} cannot be updated: ${words}`;
}

/** Git would bring these files back without a word. */
async function deletedAndChanged(
  mirror: Mirror,
  folder: string,
  base: string,
  tip: string,
): Promise<string[]> {
  const deleted = (await gitText(folder, ['ls-files', '--deleted', '-z'])).split('\0').filter(Boolean);
  if (deleted.length === 0) return [];
  const { stdout } = await mirror.git(['diff-tree', '-r', '-z', '--name-only', '--diff-filter=d', base, tip]);
  const changed = new Set(stdout.split('\0'));
  return deleted.filter((path) => changed.has(path));
}
