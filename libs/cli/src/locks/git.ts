import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { workingTreeOf } from '@steward/folder';
import { InvalidInputError } from '@steward/sdk';

export function requireClone(): void {
  if (!workingTreeOf(process.cwd()) && !process.env.GIT_DIR)
    throw new InvalidInputError('this directory is not in a git clone. Run this in one.');
}

/**
 * Runs git as the user would. `@steward/git` will not do: a hook needs the user's settings and the index
 * that git names in the environment. Status 1 (no such thing) and 5 (no such setting) give no output.
 */
export async function git(...args: string[]): Promise<string> {
  requireClone();
  try {
    return (await promisify(execFile)('git', args, { maxBuffer: Infinity })).stdout.replace(/\n$/, '');
  } catch (error) {
    if (error instanceof Error && 'code' in error && (error.code === 1 || error.code === 5)) return '';
    throw error;
  }
}

/** The files that the next commit changes. In a merge, what comes unchanged from the other side is left out. */
export async function stagedFiles(): Promise<string[]> {
  const changed = async (...base: string[]) =>
    (
      await git(
        'diff',
        '--cached',
        '--name-only',
        '--no-renames',
        '--no-relative',
        '--ignore-submodules=none',
        '-z',
        ...base,
        '--',
      )
    )
      .split('\0')
      .filter(Boolean);
  const [ours, merging] = await Promise.all([
    changed(),
    git('rev-parse', '--quiet', '--verify', 'MERGE_HEAD'),
  ]);
  if (!merging) return ours;
  const theirs = new Set(await changed(merging));
  return ours.filter((file) => theirs.has(file));
}
