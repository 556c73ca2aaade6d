import { createHash } from 'node:crypto';
import { lstat, lutimes, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { TreeEntry } from '../checkout/contents';
import { ifMissing } from '../../host';
import { isManifest } from './key';

const BATCH = 256;
const WHOLE_TREE = '.';

/** Whether reading a file in this folder moves its access time, which it does not on a `noatime` mount. */
export async function showsReads(folder: string): Promise<boolean> {
  const probe = join(folder, 'read-probe');
  await writeFile(probe, 'x');
  await lutimes(probe, 0, new Date());
  await readFile(probe);
  return (await lstat(probe)).atimeMs !== 0;
}

/** What a setup must be taken to have read when its reads cannot be seen. */
export function wholeTree(tree: Map<string, TreeEntry>): Record<string, string> {
  return { [WHOLE_TREE]: digestOf(tree) };
}

export function isUnchanged(read: Record<string, string>, tree: Map<string, TreeEntry>): boolean {
  return Object.entries(read).every(
    ([path, id]) => id === (path === WHOLE_TREE ? digestOf(tree) : tree.get(path)?.id),
  );
}

function digestOf(tree: Map<string, TreeEntry>): string {
  const top = [...tree].filter(([path]) => !path.includes('/'));
  return createHash('sha256').update(JSON.stringify(top)).digest('hex');
}

/**
 * Finds, by access times, the sources that a setup reads, such as those that it compiles. The function
 * returned gives their ids by path. A folder stands for its files, so that a new one counts too.
 */
export async function watchReads(root: string, tree: Map<string, TreeEntry>) {
  const sources = [...tree]
    .filter(([path, { type }]) => type === 'blob' && !isManifest(path) && !basename(path).startsWith('.git'))
    .map(([path]) => path);

  async function forEachSource(visit: (path: string) => Promise<void>): Promise<void> {
    for (let at = 0; at < sources.length; at += BATCH) {
      await Promise.all(sources.slice(at, at + BATCH).map((path) => visit(path).catch(ifMissing(undefined))));
    }
  }

  await forEachSource(async (path) => {
    await lutimes(join(root, path), 0, (await lstat(join(root, path))).mtimeMs / 1000);
  });

  return async (): Promise<Record<string, string>> => {
    const read = new Map<string, string>();
    await forEachSource(async (path) => {
      if ((await lstat(join(root, path))).atimeMs === 0) return;
      const input = path.includes('/') ? dirname(path) : path;
      read.set(input, tree.get(input)?.id ?? '');
    });
    return Object.fromEntries(read);
  };
}
