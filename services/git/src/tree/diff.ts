import { NotFoundError } from '@steward/api';
import type { DiffResponse } from '@steward/api/internal/git/v1/tree';
import { resolve } from '../mirror/refs';
import type { Scanner } from '../scan/scanner';
import { findBase } from './base';

const MOST_FILES = 1000;
const MOST_PATCH_BYTES = 256 * 1024;
const LONGEST_TOKEN = 256;
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

/** What `commit` changes since it left `tip` and the changes `beneath` it or, with none, since its first parent. Secrets are masked. */
export async function diff(
  scanner: Scanner,
  commit: string,
  tip: string | undefined,
  path: string | undefined,
  beneath: string[],
): Promise<DiffResponse> {
  const { mirror } = scanner;
  const [found, parent] = await resolve(mirror, [`${commit}^{commit}`, `${commit}^`]);
  if (!found) throw new NotFoundError(`the mirror no longer has the commit ${commit}`, { field: 'id' });
  const shared =
    tip &&
    ((await findBase(mirror, tip, commit, beneath)) ??
      (await mirror.git(['merge-base', tip, commit], { accept: [1] })).stdout.trim());
  const compare = (...flags: string[]) => [
    'diff-tree',
    '-r',
    '--no-renames',
    ...flags,
    (shared ?? parent) || EMPTY_TREE,
    commit,
  ];
  if (path !== undefined) return patchOf(scanner, [...compare('--patch'), '--', `:(literal)${path}`]);

  const { stdout } = await mirror.git(compare('--numstat', '-z'));
  const files = [...stdout.matchAll(/(\S+)\t(\S+)\t([^\0]+)\0/g)].map(([, added, removed, name = '']) => ({
    path: name,
    added: Number(added) || 0,
    removed: Number(removed) || 0,
  }));
  return { files: files.slice(0, MOST_FILES), patch: '', truncated: files.length > MOST_FILES };
}

/** Stops git once there is enough, as a generated file's patch can be of any size. */
async function patchOf(scanner: Scanner, args: string[]): Promise<DiffResponse> {
  const child = scanner.mirror.start(args).on('error', (error) => child.stdout.destroy(error));
  child.stderr.resume();
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > MOST_PATCH_BYTES) break;
    }
  } finally {
    child.kill();
  }
  const truncated = bytes.length > MOST_PATCH_BYTES;
  const patch = scanner.mask(bytes.toString('utf8', 0, MOST_PATCH_BYTES));
  // The start of a secret that the cut has split is not recognised.
  return { files: [], patch: truncated ? patch.slice(0, -LONGEST_TOKEN) : patch, truncated };
}
