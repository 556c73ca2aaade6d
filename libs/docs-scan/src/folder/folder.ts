import { createHash } from 'node:crypto';
import { realpathSync, statSync } from 'node:fs';
import { attempt, walk } from '@steward/folder';
import { git, GitError } from '@steward/git';
import { ScanError } from '../report';

/** Paths are relative to `root`, with `/`. The root itself is the empty path. */
export interface Folder {
  /** The top of the repository, or the scanned folder if git tracks nothing in it. */
  root: string;
  scanned: string;
  isRepository: boolean;
  /** Changes with the repository's commit and its index. Unset if it has no commit. */
  state?: string;
  files: string[];
  submodules: string[];
}

export const isPage = (path: string): boolean => /\.(md|mdx|markdown)$/i.test(path);

/**
 * The files that match a pattern which starts with `(^|\/)` and spans at most `depth` names. It is tried only where
 * those names start, which is several times faster than a search.
 */
export function filesLike({ files }: Folder, { source, flags }: RegExp, depth: number): string[] {
  const pattern = new RegExp(source, `${flags}y`);
  return files.filter((path) => {
    for (let [left, at] = [depth, path.length]; left > 0 && at > 0; left--) {
      pattern.lastIndex = at = Math.max(0, path.lastIndexOf('/', at - 1));
      if (pattern.test(path)) return true;
    }
    return false;
  });
}

export async function openFolder(directory: string): Promise<Folder> {
  const stats = attempt(() => statSync(directory));
  if (!stats?.isDirectory())
    throw new ScanError(
      `${directory} ${stats ? 'is a file. Name a folder' : 'is no folder that can be read'}.`,
    );
  const root = realpathSync(directory);
  return (
    (await tracked(root)) ?? { root, scanned: '', isRepository: false, files: walk(root), submodules: [] }
  );
}

async function tracked(directory: string): Promise<Folder | undefined> {
  const answers = await Promise.all([
    git(directory, ['rev-parse', '--show-toplevel', '--show-prefix', '--verify', '--quiet', 'HEAD'], {
      accept: [1],
    }),
    git(directory, ['ls-files', '--stage', '-z', '--full-name', ':/']),
  ]).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
  });
  if (!answers) return undefined;
  const [root = '', prefix = '', head] = answers[0].stdout.split('\n');
  const [files, submodules]: [string[], string[]] = [[], []];
  const listing = answers[1].stdout;
  for (let start = 0, end; (end = listing.indexOf('\0', start)) >= 0; start = end + 1) {
    const path = listing.slice(listing.indexOf('\t', start) + 1, end);
    const list = listing.startsWith('160000', start) ? submodules : files;
    // A file in conflict is listed once for each side.
    if (list[list.length - 1] !== path) list.push(path);
  }
  const state = head ? `${head}/${createHash('sha1').update(answers[1].bytes).digest('hex')}` : undefined;
  const folder = { root, scanned: prefix.slice(0, -1), isRepository: true, state, files, submodules };
  return folder.files.some((path) => path.startsWith(prefix)) ? folder : undefined;
}
