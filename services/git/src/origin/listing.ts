import { UnavailableError } from '@steward/api';
import { GitError } from '@steward/git';
import { explainFailure } from './access';
import { localGit } from './local';
import type { Origin } from './origin';

export interface Listing {
  /** Branch to commit. */
  branches: Map<string, string>;
  /** The branch that HEAD names, if it exists. */
  head?: string;
}

export const USUAL_DEFAULTS = ['main', 'master', 'trunk', 'develop', 'development', 'dev'];

/** Asks the origin for its branches as they are now. */
export async function listOrigin(origin: Pick<Origin, 'url' | 'run'>): Promise<Listing> {
  const { stdout } = await origin.run(['ls-remote', '--symref', origin.url, 'HEAD', 'refs/heads/*']);
  const branches = new Map<string, string>();
  for (const [, commit = '', name = ''] of stdout.matchAll(/^([0-9a-f]+)\trefs\/heads\/([^\n]+)/gm)) {
    branches.set(name, commit);
  }
  const head = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(stdout)?.[1];
  return { branches, head: head && branches.has(head) ? head : undefined };
}

/** Asks the origin where one branch is now. */
export async function branchOnOrigin(origin: Origin, branch: string): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const { stdout } = await origin.run(['ls-remote', '--heads', origin.url, ref]);
  return stdout
    .split('\n')
    .map((line) => line.split('\t'))
    .find(([, name]) => name === ref)?.[0];
}

/** The branches that are checked out in a local origin, with the folder of each. */
export async function checkedOutBranches({ url }: Origin): Promise<Map<string, string>> {
  const folders = new Map<string, string>();
  if (!url.startsWith('/')) return folders;
  const { stdout } = await localGit(url, ['worktree', 'list', '--porcelain', '-z']).catch(
    (error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      throw new UnavailableError(explainFailure(url, error.detail), { reason: 'origin_unreachable' });
    },
  );
  let folder = '';
  for (const line of stdout.split('\0')) {
    // The first is the repository itself, which for a submodule git lists by its git directory.
    if (line.startsWith('worktree ')) folder = folder ? line.slice('worktree '.length) : url;
    if (line.startsWith('branch refs/heads/')) folders.set(line.slice('branch refs/heads/'.length), folder);
  }
  return folders;
}

/** In a repository that somebody works in, HEAD is only the branch that they are on today. */
export function defaultBranch(
  { url }: Origin,
  { branches, head }: Listing,
  checkedOut: Map<string, string>,
): string | undefined {
  if (head && (checkedOut.get(head) !== url || USUAL_DEFAULTS.includes(head))) return head;
  const [only, another] = branches.keys();
  return USUAL_DEFAULTS.find((name) => branches.has(name)) ?? head ?? (another ? undefined : only);
}
