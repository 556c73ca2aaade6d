import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { present } from '@steward/api';
import { decode, firstInvalidLine } from '@steward/text';
import { readBlobs, readSizes } from '../chain/blobs';
import type { Mirror } from '../mirror/mirror';
import type { Sides } from './sides';

const LARGEST_FILE = 2 ** 20;
const MOST_FILES = 100;

/**
 * Git takes UTF-16 for binary. Gives trees in which those of these files that are UTF-16 are UTF-8, or the same
 * sides if none is. Their first line names the encoding, so that a file whose encoding alone has changed still differs.
 */
export async function asUtf8(mirror: Mirror, sides: Sides, binary: string[]): Promise<Sides> {
  const paths = [...new Set(binary)].slice(0, MOST_FILES);
  if (paths.length === 0) return sides;
  const [from, to] = [await convert(mirror, sides.from, paths), await convert(mirror, sides.to, paths)];
  return from === sides.from && to === sides.to ? sides : { ...sides, from, to };
}

async function convert(mirror: Mirror, tree: string, paths: string[]): Promise<string> {
  const { stdout } = await mirror.git(['--literal-pathspecs', 'ls-tree', '-z', tree, '--', ...paths]);
  const files = [...stdout.matchAll(/(100\d+) blob (\w+)\t([^\0]*)\0/g)].map(([, mode, id = '', path]) => ({
    mode,
    id,
    path,
  }));
  const idsOf = (list: typeof files) => list.map(({ id }) => id);
  const sizes = await readSizes(mirror, idsOf(files));
  const small = files.filter((_, index) => present(sizes[index]) <= LARGEST_FILE);
  let entries = '';
  for (const [index, bytes] of (await readBlobs(mirror, idsOf(small))).entries()) {
    const mark = bytes.toString('hex', 0, 2);
    if (!['fffe', 'feff'].includes(mark) || firstInvalidLine(bytes) !== undefined) continue;
    const input = `[UTF-16${mark === 'fffe' ? 'LE' : 'BE'}] ${decode(bytes)}`;
    const id = (await mirror.git(['hash-object', '-w', '--stdin'], { input })).stdout.trim();
    const { mode = '', path = '' } = present(small[index]);
    entries += `${mode} ${id}\t${path}\0`;
  }
  if (!entries) return tree;

  await mkdir(mirror.scratch, { recursive: true, mode: 0o700 });
  const env = { GIT_INDEX_FILE: join(mirror.scratch, randomUUID()) };
  try {
    await mirror.git(['read-tree', tree], { env });
    await mirror.git(['update-index', '-z', '--index-info'], { env, input: entries });
    return (await mirror.git(['write-tree'], { env })).stdout.trim();
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}
