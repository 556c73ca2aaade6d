import { existsSync, statSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { InvalidInputError } from '@steward/api';
import { git, GitError, type GitOptions, type GitResult } from '@steward/git';

/** Git's configuration, in the order in which it is read. */
export type Config = { key: string; value: string; file: string }[];

export interface LocalRepository {
  /** The main worktree, or the git folder if there is none. */
  path: string;
  /** Where its relative remotes start. Unset if a bare repository was named, which is where people push. */
  clone?: string;
}

/** Runs git in a repository of the user's. They named it, which is all that `safe.bareRepository` asks for. */
export function localGit(folder: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  return git(folder, args, { ...options, config: { 'safe.bareRepository': 'all', ...options.config } });
}

export async function askLocal(folder: string, args: string[], accept?: number[]): Promise<string> {
  return (await localGit(folder, args, { accept })).stdout.replace(/\n$/, '');
}

/** The repository that a folder belongs to. */
export async function findRepository(folder: string, field: string): Promise<LocalRepository> {
  if (statSync(folder, { throwIfNoEntry: false })?.isFile()) {
    const message = `${folder} is a file, such as a bundle, and work can only land in a repository.`;
    throw new InvalidInputError(message, { field });
  }
  try {
    const [own, common, top] = await Promise.all([
      askLocal(folder, ['rev-parse', '--absolute-git-dir']),
      askLocal(folder, ['rev-parse', '--path-format=absolute', '--git-common-dir']),
      askLocal(folder, ['rev-parse', '--show-toplevel'], [128]),
    ]);
    if (top && own === common) return { path: await realpath(top), clone: top };
    // A submodule's git folder knows its worktree, and a plain `.git` lies in it.
    const main = await askLocal(common.replace(/\/\.git$/, ''), ['rev-parse', '--show-toplevel'], [128]);
    // Some keep a bare clone beside its worktrees, in a folder whose `.git` file names it.
    const clone = top || main || (existsSync(join(folder, '.git')) ? folder : undefined);
    return { path: await realpath(main || common), clone };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const message = `${folder} is not in a git repository that the git service can read: ${error.detail}`;
    throw new InvalidInputError(message, { field });
  }
}

/** As git sees it in a repository, or outside any. */
export async function readConfig(repository?: string): Promise<Config> {
  const args = ['config', '--list', '--show-origin', '-z'];
  const { stdout } = await (repository
    ? localGit(repository, args)
    : git('/', args, { env: { GIT_DIR: devNull } }));
  // A key with no value is a boolean.
  return [...stdout.matchAll(/([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)].map(
    ([, file = '', key = '', value = 'true']) => ({ file, key, value }),
  );
}

export function valuesOf(config: Config, key: string): string[] {
  return config.filter((entry) => entry.key === key).map(({ value }) => value);
}

/** Why a repository that git works in cannot give out its own history, if that is known. */
export async function explainIncomplete(path: string): Promise<string | undefined> {
  const config = await readConfig(path);
  if (config.some(({ key }) => /^(remote\..*\.promisor|extensions\.partialclone)$/.test(key)))
    return `${path} is a partial clone, and lacks some of its files. Give the URL that it was cloned from.`;
  const grafts = await askLocal(path, ['rev-parse', '--path-format=absolute', '--git-path', 'info/grafts']);
  return existsSync(grafts)
    ? `${path} has grafts, which hide commits from a fetch. Run "git replace --convert-graft-file" there.`
    : undefined;
}
