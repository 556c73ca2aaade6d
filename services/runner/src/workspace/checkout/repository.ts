import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { copyFile, stat, utimes } from 'node:fs/promises';
import { devNull } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { fileSystemSettings, git, GitError, type GitOptions, type GitResult } from '@steward/git';
import type { Pointer } from '@steward/lfs';
import type { Sandbox } from '@steward/process';
import { clearPlace, noteComplaint } from '../../host';

export interface RepositoryOptions {
  /** A commit, or `ref: <name>`. */
  head?: string;
  /** The objects folder of a clone to read from. */
  borrow?: string;
  config?: string;
  /** Further files of the git folder, such as refs. */
  files?: Record<string, string>;
}

/** Writes a git folder directly, in a twentieth of the time of `git init` and the commands after it. */
export function writeRepository(gitDir: string, options: RepositoryOptions = {}): void {
  const { head = 'ref: refs/heads/none', borrow, config = '', files } = options;
  for (const folder of ['objects', 'refs/heads', 'info', 'hooks']) {
    mkdirSync(join(gitDir, folder), { recursive: true });
  }
  writeFileSync(join(gitDir, 'HEAD'), `${head}\n`);
  // It lists the commits whose parents a shallow origin lacks.
  const shallow = borrow && join(borrow, '../shallow');
  const contents = {
    config: `[core]\n\trepositoryformatversion = 0\n${fileSystemSettings(gitDir)}${config}`,
    ...(shallow && existsSync(shallow) && { shallow: readFileSync(shallow, 'utf8') }),
    ...(borrow && { 'objects/info/alternates': `${borrow}\n` }),
    ...files,
  };
  for (const [path, content] of Object.entries(contents)) {
    mkdirSync(dirname(join(gitDir, path)), { recursive: true });
    writeFileSync(join(gitDir, path), content);
  }
}

/** The files of a git folder that give it the tags, and the target as a branch and as `origin`'s. */
export function originRefs(target: string, commit: string, tags = '', branch = ''): Record<string, string> {
  // Git would take a tag of one of these names in the branch's place.
  const shadows = [target, `origin/${target}`, 'HEAD'].map((name) => `refs/tags/${name}`);
  const lines = tags.split('\n').filter((line) => !shadows.includes(line.slice(line.indexOf(' ') + 1)));
  return {
    // Git cannot hold a target called `agent` beside the checkout's own branch `agent/…`.
    ...(!branch.startsWith(`${target}/`) && { [`refs/heads/${target}`]: `${commit}\n` }),
    [`refs/remotes/origin/${target}`]: `${commit}\n`,
    ...(tags && { 'packed-refs': lines.join('\n') }),
  };
}

/** Git with none of the user's configuration, and with no program run on a repository's behalf. */
export function plainGit(directory: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  return git(directory, args, {
    ...options,
    isolated: true,
    config: {
      'core.hooksPath': devNull,
      'core.fsmonitor': 'false',
      'core.excludesFile': devNull,
      'gc.auto': '0',
      'maintenance.auto': 'false',
      ...options.config,
    },
  }).catch((error: unknown) => {
    if (error instanceof GitError) noteComplaint(error.detail);
    throw error;
  });
}

/**
 * Files in which others' commands run. The `.git` that they see is theirs to change, so the runner
 * works on the files through a private git folder and never obeys their hooks or configuration.
 */
export interface Checkout {
  path: string;
  privateDir: string;
  git: (args: string[], options?: GitOptions) => Promise<GitResult>;
  /** Standard output, trimmed. */
  ask: (args: string[], options?: GitOptions) => Promise<string>;
  largeFiles?: LargeFiles;
  /** From `readRules`, as of the last `checkOut`. */
  rules?: string;
  /** The versions of the `.gitattributes` under which its files were written. */
  writtenBy?: string;
}

export function checkoutIn(folder: string, objects: string): Checkout {
  const path = join(folder, 'work');
  const privateDir = join(folder, 'private');
  const env = { GIT_DIR: privateDir, GIT_WORK_TREE: path, GIT_OBJECT_DIRECTORY: objects };
  const run: Checkout['git'] = (args, options) =>
    gitOnTheirs({ privateDir }, path, args, { ...options, env: { ...env, ...options?.env } });
  return {
    path,
    privateDir,
    git: run,
    ask: async (args, options) => (await run(args, options)).stdout.trim(),
  };
}

/** The git folder that the checkout's commands see. */
export function gitDirOf({ path, gitDir }: Checkout & { gitDir?: string }): string {
  return gitDir ?? join(path, '.git');
}

/** The folder that a sandbox shows to the checkout's commands as their home. */
export function homeOf({ path }: Checkout): string {
  return join(dirname(path), 'home');
}

/**
 * From now on, and after a restart, the runner's own git sees no more than this when it works on the
 * checkout. A link that a command leaves in its git folder then leads nowhere.
 */
export function confine(checkout: Checkout, sandbox: Sandbox): void {
  const file = confinementOf(checkout);
  writeFileSync(`${file}.partial`, JSON.stringify(sandbox));
  renameSync(`${file}.partial`, file);
}

function confinementOf({ privateDir }: Pick<Checkout, 'privateDir'>): string {
  return join(dirname(privateDir), 'sandbox.json');
}

/** As `plainGit`, for whatever reads files or git folders that a checkout's commands can write. */
export function gitOnTheirs(
  checkout: Pick<Checkout, 'privateDir'>,
  directory: string,
  args: string[],
  options: GitOptions = {},
): Promise<GitResult> {
  const file = confinementOf(checkout);
  return plainGit(directory, args, {
    ...options,
    // In a partial clone, merely looking for an object fetches it, by a program that the clone names.
    env: { GIT_ALLOW_PROTOCOL: 'none', ...options.env },
    sandbox: existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as Sandbox) : undefined,
  });
}

/** Gives the checkout's commands the runner's index, whose file times spare them hashing every file. */
export async function copyIndex(checkout: Checkout): Promise<void> {
  const [from, to] = [join(checkout.privateDir, 'index'), join(gitDirOf(checkout), 'index')];
  const folder = dirname(checkout.path);
  await clearPlace(folder, relative(folder, to));
  const [{ mtime }] = await Promise.all([stat(from), copyFile(from, to)]);
  // Git trusts an entry only if it is older than the index.
  await utimes(to, mtime, mtime);
}

/** An ignore pattern for exactly this path. */
export function exactPattern(path: string): string {
  return `/${path.replace(/[\\*?[\] ]/g, '\\$&').replace(/[\r\n]/g, '?')}`;
}

/** Where a checkout gets its Git LFS objects. */
export interface LargeFiles {
  store: string;
  /** Copies these objects from the mirror into the store, but for those that exist nowhere. */
  fetch(pointers: Pointer[]): Promise<void>;
  /** The server for an agent's own git-lfs. */
  url?: string;
}
