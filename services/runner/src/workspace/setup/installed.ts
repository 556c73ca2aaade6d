import { existsSync } from 'node:fs';
import { chmod, lstat, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { copyTree, fileTool, ifMissing, removeTree } from '../../host';
import type { CachedSetup } from './cache';

// Compilers leave these behind with the path in them, and nothing follows it afterwards.
const BUILD_RECORDS = ['*.pyc', '*.o', '*.d', '*.a', '*.node', '*.mk', 'Makefile', 'config.gypi', '*.log'];

export async function copyInstalled(cached: CachedSetup, checkoutPath: string): Promise<void> {
  for (const root of cached.roots) await copyTree(cached.files, checkoutPath, root);
  assertStillCached(cached);
}

/** Undoes what a command did to the installed files, given the paths that it changed, parents first. */
export async function mendInstalled(cached: CachedSetup, checkoutPath: string, changed: string[]) {
  const roots = new Set(cached.roots);
  const changedPaths = new Set(changed);
  const mended = new Set<string>();
  const stat = (base: string, path: string) => lstat(join(base, path)).catch(ifMissing(undefined));

  async function replace(path: string): Promise<void> {
    mended.add(path);
    if (await stat(cached.files, path)) await copyTree(cached.files, checkoutPath, path);
    else await removeTree(join(checkoutPath, path));
  }

  for (const path of changed) {
    const line = lineage(path);
    if (!line.some((step) => roots.has(step)) || line.some((step) => mended.has(step))) continue;
    const [original, current] = await Promise.all([stat(cached.files, path), stat(checkoutPath, path)]);
    // A folder may have been moved here, with files that look untouched, only if its parent changed too.
    const inPlace = roots.has(path) || !changedPaths.has(dirname(path));
    if (inPlace && original?.isDirectory() && current?.isDirectory()) {
      await chmod(join(checkoutPath, path), original.mode);
      const names = new Set(await readdir(join(checkoutPath, path)));
      for (const name of await readdir(join(cached.files, path))) {
        if (!names.delete(name)) await replace(join(path, name));
      }
      for (const name of names) await replace(join(path, name));
    } else {
      await replace(path);
    }
  }
  for (const root of roots) if (!(await stat(checkoutPath, root))) await replace(root);
  assertStillCached(cached);
}

/** Whether the files or links under these roots hold the checkout's path, as a Python venv's do. */
export async function namesItsPath(checkoutPath: string, roots: string[]): Promise<boolean> {
  const paths = roots.map((root) => `./${root}`);
  const pattern = `${checkoutPath.replace(/[\\*?[]/g, '\\$&')}*`;
  if (await fileTool('find', [...paths, '-lname', pattern], checkoutPath)) return true;
  const excludes = BUILD_RECORDS.map((name) => `--exclude=${name}`);
  return fileTool(
    'grep',
    ['-rqsF', '--devices=skip', ...excludes, '-e', checkoutPath, ...paths],
    checkoutPath,
  ).then(
    () => true,
    // Status 1 alone means that everything was read and nothing found.
    (error: unknown) => (error as { code?: unknown }).code !== 1,
  );
}

function assertStillCached({ files }: CachedSetup): void {
  if (!existsSync(files)) throw new Error('the cached setup was evicted while it was being copied');
}

function lineage(path: string): string[] {
  return path === '.' ? [] : [path, ...lineage(dirname(path))];
}
