import { NotFoundError } from '@steward/api';
import type { DiffResponse } from '@steward/api/internal/git/v1/tree';
import type { Mirror } from '../mirror/mirror';
import { resolve } from '../mirror/refs';
import { findBase } from './base';

const MOST_FILES = 1000;
const MOST_PATCH_BYTES = 256 * 1024;
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

/** What `commit` changes since it left `tip` and the changes `beneath` it or, with none, since its first parent. */
export async function diff(
  mirror: Mirror,
  commit: string,
  tip: string | undefined,
  path: string | undefined,
  beneath: string[],
): Promise<DiffResponse> {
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
  if (path !== undefined) return patchOf(mirror, [...compare('--patch'), '--', `:(literal)${path}`]);

  const { stdout } = await mirror.git(compare('--numstat', '-z'));
  const files = [...stdout.matchAll(/(\S+)\t(\S+)\t([^\0]+)\0/g)].map(([, added, removed, name = '']) => ({
    path: name,
    added: Number(added) || 0,
    removed: Number(removed) || 0,
  }));
  return { files: files.slice(0, MOST_FILES), patch: '', truncated: files.length > MOST_FILES };
}

/** Stops git once there is enough, as a generated file's patch can be of any size. */
async function patchOf(mirror: Mirror, args: string[]): Promise<DiffResponse> {
  const child = mirror.start(args).on('error', (error) => child.stdout.destroy(error));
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
  return {
    files: [],
    patch: bytes.toString('utf8', 0, MOST_PATCH_BYTES),
    truncated: bytes.length > MOST_PATCH_BYTES,
  };
}
