import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoresCase } from '@steward/git';
import { canRunFilter, configSection, converts, filterConfig, valuesOf } from '../checkout/attributes';
import { checkOut } from '../checkout/contents';
import {
  copyIndex,
  exactPattern,
  gitOnTheirs,
  originRefs,
  writeRepository,
  type LargeFiles,
} from '../checkout/repository';
import { clearPlace, splitNul } from '../../host';
import type { CheckoutPool } from '../pool';
import { writtenBySetup } from '../setup/git-folder';
import { commitTree } from './commits';
import { targetIndex } from './filters';
import type { Worktree } from './layout';
import { noteNestedState } from './nested';
import { findStart, mergeMessage, type Start, type StartOptions } from './start';

export interface WorktreeOptions extends StartOptions {
  /** The clone's objects folder. */
  borrow: string;
  /** From `Clone.tags`. */
  tags?: string;
  largeFiles?: LargeFiles;
  /** May have files of which only those that differ need be written. */
  spares?: Pick<CheckoutPool, 'fill'>;
}

const MOST_PATTERNS = 1000;
const TOKEN_HELPER = `!f() { test "$1" != get || printf 'username=steward\\npassword=%s\\n' "$STEWARD_TOKEN"; }; f`;

export async function createWorktree(worktree: Worktree, options: WorktreeOptions): Promise<Start> {
  const { path, gitDir, privateDir, branch, author } = worktree;
  const { borrow, target, targetName, tags } = options;
  await mkdir(path, { recursive: true });
  writeRepository(privateDir, { borrow });
  writeRepository(gitDir, { borrow });
  const start = await findStart(worktree, options);
  worktree.largeFiles = options.largeFiles;
  await options.spares?.fill(worktree);
  await checkOut(worktree, start.tree);
  // Saved work may have taken away a rule of the target's.
  if (options.commit !== undefined || valuesOf('filter', worktree.rules).length > 0)
    await worktree.git(['read-tree', target], { env: { GIT_INDEX_FILE: targetIndex(worktree) } });

  writeRepository(gitDir, {
    head: `ref: refs/heads/${branch}`,
    config: [
      '\tbare = false\n\tlogAllRefUpdates = true',
      `[user]\n\tname = ${JSON.stringify(author.name)}\n\temail = ${JSON.stringify(author.email)}`,
      '[commit]\n\tgpgSign = false\n[gc]\n\tauto = 0\n',
      filterConfig(worktree.rules) + lfsServerConfig(options.largeFiles?.url),
    ].join('\n'),
    files: {
      ...originRefs(targetName, target, tags, branch),
      [`refs/heads/${branch}`]: `${start.head}\n`,
      ...(start.merging && { MERGE_HEAD: `${start.merging}\n`, MERGE_MSG: `${mergeMessage(targetName)}\n` }),
    },
  });
  await writeFile(join(path, '.git'), `gitdir: ${gitDir}\n`);
  await stage(worktree, start);
  return start;
}

/** The agent's git-lfs fetches what it lacks from the mirror, with the session's token, whatever `.lfsconfig` says. */
function lfsServerConfig(url: string | undefined): string {
  if (!url) return '';
  const { origin } = new URL(url);
  return [
    configSection('lfs', { url }),
    configSection(`lfs.${url}`, { access: 'basic' }),
    // The empty value drops the user's helpers, which would be asked to store the token.
    configSection(`credential.${origin}`, { helper: ['', TOKEN_HELPER] }),
  ].join('');
}

/**
 * Runs a setup. If there is a filter for it to configure, unfinished work looks committed meanwhile,
 * since `git-crypt unlock` and its like refuse to run beside edits.
 */
export async function whileClean<T>(worktree: Worktree, start: Start, work: () => Promise<T>): Promise<T> {
  const { gitDir, branch, rules } = worktree;
  const hidesEdits = (start.resumed || start.merging) && !valuesOf('filter', rules).every(canRunFilter);
  if (hidesEdits) {
    await writeFile(
      join(gitDir, 'HEAD'),
      `${await commitTree(worktree, start.tree, [start.head], 'Setup')}\n`,
    );
    await copyIndex(worktree);
  }
  const result = await work();
  if (hidesEdits) {
    await clearPlace(gitDir, 'HEAD');
    await writeFile(join(gitDir, 'HEAD'), `ref: refs/heads/${branch}\n`);
  }
  // The files that were written again would otherwise count as modified.
  if (converts(rules)) await stage(worktree, start);
  return result;
}

/** Writes the agent's index. A merge's result is staged, as git leaves it. Other unfinished edits are not. */
async function stage(worktree: Worktree, start: Start): Promise<void> {
  const { gitDir } = worktree;
  const env = { GIT_INDEX_FILE: join(gitDir, 'index') };
  await copyIndex(worktree);
  if (!start.resumed && !start.merging) return;
  const isStaged = start.merging ?? (ignoresCase(gitDir) && (await renamesCase(worktree, start)));
  await worktree.git(['read-tree', '--reset', isStaged ? start.tree : start.head], { env });
  if (start.stages.length > 0) {
    const removals = start.conflicts.map((file) => `0 ${'0'.repeat(start.head.length)}\t${file}`);
    const input = [...removals, ...start.stages].map((line) => `${line}\0`).join('');
    await worktree.git(['update-index', '-z', '--index-info'], { env, input });
  }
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
  const patterns = [await writtenBySetup(worktree, 'info/exclude'), ...paths.map(exactPattern), ''].join(
    '\n',
  );
  for (const folder of [worktree.gitDir, worktree.privateDir]) {
    await clearPlace(folder, 'info/exclude');
    await writeFile(join(folder, 'info/exclude'), patterns);
  }
  // A setup may name its filter only there, as nbstripout does.
  const attributes = await writtenBySetup(worktree, 'info/attributes');
  if (attributes) await writeFile(join(worktree.privateDir, 'info/attributes'), attributes);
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
