import { constants, mkdirSync } from 'node:fs';
import { chmod, copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { filesWritten, hasObject, objectPath, readPointers, type PointerFile } from '@steward/lfs';
import { valuesOf, withAttribute } from './attributes';
import { fileOf, type IndexEntry } from './index-file';
import type { Checkout } from './repository';

const LONGEST_POINTER = 1023;

/** The store of a clone. git-lfs looks there when a repository borrows the clone's objects. */
export function storeBeside(objects: string): string {
  return join(objects, '../lfs');
}

export function usesLargeFiles({ rules }: Checkout): boolean {
  return valuesOf('filter', rules).includes('lfs');
}

/**
 * Puts their content in the place of the pointers that git checked out, and returns those files. One whose
 * object exists nowhere stays a pointer, or a target that has such a file could never be mended.
 */
export async function writeLargeFiles(checkout: Checkout, files: IndexEntry[]): Promise<IndexEntry[]> {
  const { largeFiles } = checkout;
  if (!largeFiles || !usesLargeFiles(checkout)) return [];
  const { store } = largeFiles;
  // A sandbox shows only the folders that exist when it starts.
  mkdirSync(join(store, 'objects'), { recursive: true });
  const pointers = await pointersAmong(
    checkout,
    files.filter(({ size }) => size <= LONGEST_POINTER),
  );
  await largeFiles.fetch(pointers);
  const found = pointers.filter((pointer) => hasObject(store, pointer));
  for (const { path, oid, mode } of found) {
    const file = fileOf(checkout, path);
    await rm(file);
    await copyFile(objectPath(store, oid), file, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    await chmod(file, mode & 0o777);
  }
  return found;
}

/** The pointers that any commit from `base` to `commit` brings. */
export async function newPointers(checkout: Checkout, base: string, commit: string): Promise<PointerFile[]> {
  if (!usesLargeFiles(checkout)) return [];
  return pointersAmong(checkout, await filesWritten(checkout.git, [commit, `^${base}`]));
}

async function pointersAmong<File extends Pick<IndexEntry, 'path' | 'id'>>(
  checkout: Checkout,
  files: File[],
) {
  const filtered = await withAttribute(checkout, 'filter', files);
  return readPointers(
    checkout.git,
    filtered.filter(({ value }) => value === 'lfs'),
  );
}
