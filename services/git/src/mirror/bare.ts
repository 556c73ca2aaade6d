import { mkdir } from 'node:fs/promises';
import { devNull } from 'node:os';
import { git, startGit, type GitOptions, type GitResult } from '@steward/git';

/** Git in a bare repository. It sees no hooks and none of the user's configuration. */
export interface Bare {
  directory: string;
  git(args: string[], options?: GitOptions): Promise<GitResult>;
  start(args: string[], options?: GitOptions): ReturnType<typeof startGit>;
}

export const mirrorConfig = {
  'core.hooksPath': devNull,
  'core.filesRefLockTimeout': '2000',
  'core.packedRefsTimeout': '10000',
  'maintenance.auto': 'false',
  'receive.autogc': 'false',
};

/**
 * For writes that exist nowhere else. By default git does not wait for loose objects and refs to reach the disk.
 * A ref's log is a second copy of it, from which it is restored.
 */
export const durable = { 'core.fsync': 'objects,reference', 'core.logAllRefUpdates': 'always' };

export function bareAt(directory: string): Bare {
  const within = (options: GitOptions = {}): GitOptions => ({
    ...options,
    isolated: true,
    config: { ...mirrorConfig, ...options.config },
    env: { GIT_DIR: '.', GIT_NO_REPLACE_OBJECTS: '1', ...options.env },
  });
  return {
    directory,
    git: (args, options) => git(directory, args, within(options)),
    start: (args, options) => startGit(directory, args, within(options)),
  };
}

/** Adds whatever a bare repository lacks, and changes nothing that is there. */
export async function initBare(directory: string): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  await git(directory, ['init', '--bare', '--template=', '--object-format=sha1'], { isolated: true });
}
