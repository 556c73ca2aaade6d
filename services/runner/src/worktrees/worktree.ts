import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Project } from '@steward/api/git/v1/project';
import { ignoresCase, type Person } from '@steward/git';
import { checkOut } from '../checkouts/contents';
import {
  checkoutIn,
  copyIndex,
  exactPattern,
  gitOnTheirs,
  originRefs,
  writeRepository,
  type Checkout,
} from '../checkouts/repository';
import { clearPlace, splitNul } from '../machine/files';
import { noteNestedState } from './nested';
import { findStart, mergeMessage, type Start, type StartOptions } from './start';

/**
 * A session's files. Its repository borrows a clone's objects but shares no refs, stash or configuration
 * with other sessions, and lies outside the files, so that its commits survive their removal.
 */
export interface Worktree extends Checkout {
  gitDir: string;
  branch: string;
  author: Person;
}

/** Whose worktree it is. The last two are the project's settings. */
export interface Owner {
  branch: string;
  agent: string;
  authorName?: string;
  authorEmail?: string;
}

export interface WorktreeOptions extends StartOptions {
  /** The clone's objects folder. */
  borrow: string;
  /** From `Clone.tags`. */
  tags?: string;
}

const MOST_PATTERNS = 1000;

export function ownerOf({ authorName, authorEmail }: Project, agent: string, branch: string): Owner {
  return { branch, agent, authorName, authorEmail };
}

export function worktreeIn(folder: string, { branch, agent, authorName, authorEmail }: Owner): Worktree {
  const gitDir = join(folder, 'git');
  const author = { name: authorName ?? agent, email: authorEmail ?? `${agent}@agents.steward.invalid` };
  return { ...checkoutIn(folder, join(gitDir, 'objects')), gitDir, branch, author };
}

export async function createWorktree(worktree: Worktree, options: WorktreeOptions): Promise<Start> {
  const { path, gitDir, privateDir, branch, author } = worktree;
  const { borrow, target, targetName, tags } = options;
  await mkdir(path, { recursive: true });
  writeRepository(privateDir, { borrow });
  writeRepository(gitDir, { borrow });
  const start = await findStart(worktree, options);

  writeRepository(gitDir, {
    head: `ref: refs/heads/${branch}`,
    config: [
      '\tbare = false\n\tlogAllRefUpdates = true',
      `[user]\n\tname = ${JSON.stringify(author.name)}\n\temail = ${JSON.stringify(author.email)}`,
      '[commit]\n\tgpgSign = false\n[gc]\n\tauto = 0\n',
    ].join('\n'),
    files: {
      ...originRefs(targetName, target, tags, branch),
      [`refs/heads/${branch}`]: `${start.head}\n`,
      ...(start.merging && { MERGE_HEAD: `${start.merging}\n`, MERGE_MSG: `${mergeMessage(targetName)}\n` }),
    },
  });
  await writeFile(join(path, '.git'), `gitdir: ${gitDir}\n`);
  await checkOut(worktree, start.tree);

  // A merge's result is staged, as git leaves it. Other unfinished edits are not.
  const env = { GIT_INDEX_FILE: join(gitDir, 'index') };
  // Starting from the checkout's index keeps its file times, without which every file would be hashed.
  await copyIndex(worktree, env.GIT_INDEX_FILE);
  const isStaged = start.merging ?? (ignoresCase(gitDir) && (await renamesCase(worktree, start)));
  await worktree.git(['read-tree', '--reset', isStaged ? start.tree : start.head], { env });
  if (start.stages.length > 0) {
    const removals = start.conflicts.map((file) => `0 ${'0'.repeat(target.length)}\t${file}`);
    const input = [...removals, ...start.stages].map((line) => `${line}\0`).join('');
    await worktree.git(['update-index', '-z', '--index-info'], { env, input });
  }
  return start;
}

/** Where the file system ignores case, only the index can hold such a rename. */
async function renamesCase(worktree: Worktree, { head, tree }: Start): Promise<boolean> {
  const paths = splitNul((await worktree.git(['diff-tree', '-r', '-z', '--name-only', head, tree])).stdout);
  return new Set(paths.map((path) => path.toLowerCase())).size < paths.length;
}

/** Keeps the untracked files that are there now, the copied and the installed ones, out of commits. */
export async function ignorePresentFiles(worktree: Worktree): Promise<void> {
  const list = async (...flags: string[]) =>
    splitNul((await worktree.git(['ls-files', '-z', '--others', '--exclude-standard', ...flags])).stdout);
  // File by file where that is practical, since the agent may add its own to the same folders.
  const files = await list();
  const paths = files.length > MOST_PATTERNS ? await list('--directory', '--no-empty-directory') : files;
  const patterns = paths.map((path) => `${exactPattern(path)}\n`).join('');
  for (const folder of [worktree.gitDir, worktree.privateDir]) {
    await clearPlace(folder, 'info/exclude');
    await writeFile(join(folder, 'info/exclude'), patterns);
  }
  await noteNestedState(worktree);
}

/** Reads the agent's refs, which runs nothing that the agent configured. */
export async function readRefs(worktree: Worktree): Promise<Map<string, string>> {
  const { gitDir } = worktree;
  const { stdout } = await gitOnTheirs(worktree, gitDir, ['show-ref', '--head'], {
    env: { GIT_DIR: gitDir },
    accept: [1],
  });
  const lines = stdout.split('\n').filter((line) => line !== '');
  return new Map(lines.map((line) => [line.slice(line.indexOf(' ') + 1), line.slice(0, line.indexOf(' '))]));
}
