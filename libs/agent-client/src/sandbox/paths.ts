import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isWithin } from '@steward/process';

/** Follows the links in as much of the path as exists. */
export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

export function liesIn(path: string, folders: string[]): boolean {
  return folders.some((folder) => isWithin(realPath(path), realPath(folder)));
}
