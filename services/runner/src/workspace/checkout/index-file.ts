import { createHash } from 'node:crypto';
import { lstatSync, lutimesSync, realpathSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { TreeFile } from '@steward/lfs';
import type { Checkout } from './repository';

/** An index that the runner's own git wrote, which is therefore in version 2 of gitformat-index(5). */
export interface IndexFile {
  file: string;
  bytes: Buffer;
}

export interface IndexEntry extends TreeFile {
  mode: number;
  /** Of the file, as git last saw it. The time is in seconds, and the size is cut to 32 bits. */
  mtime: number;
  size: number;
  /** Where the entry starts. */
  at: number;
}

const HEADER_BYTES = 12;
const CHECKSUM_BYTES = 20;
const OFFSET = { ctime: 0, mtime: 8, inode: 20, mode: 24, uid: 28, size: 36, id: 40, path: 62 };
const NANOSECONDS = 1_000_000_000n;

export async function readIndex(
  { privateDir }: Checkout,
  file = join(privateDir, 'index'),
): Promise<IndexFile> {
  return { file, bytes: await readFile(file) };
}

export function countEntries({ bytes }: IndexFile): number {
  return bytes.readUInt32BE(HEADER_BYTES - 4);
}

/** Links and submodules are left out. */
export function regularFiles({ bytes }: IndexFile): IndexEntry[] {
  const entries: IndexEntry[] = [];
  forEachEntry(bytes, (at, end) => {
    const mode = bytes.readUInt32BE(at + OFFSET.mode);
    if (mode >> 12 === 0o10) {
      entries.push({
        at,
        mode,
        path: bytes.toString('latin1', at + OFFSET.path, end),
        id: bytes.toString('hex', at + OFFSET.id, at + OFFSET.id + 20),
        mtime: bytes.readUInt32BE(at + OFFSET.mtime),
        size: bytes.readUInt32BE(at + OFFSET.size),
      });
    }
  });
  return entries;
}

/** Names each file whose path passes the test, with its content's id. Links count too. */
export function versionsOf({ bytes }: IndexFile, isWanted: (path: string) => boolean): string {
  let versions = '';
  forEachEntry(bytes, (at, end) => {
    const path = bytes.toString('latin1', at + OFFSET.path, end);
    if (isWanted(path)) versions += `${bytes.toString('hex', at + OFFSET.id, at + OFFSET.id + 20)} ${path}\0`;
  });
  return versions;
}

export function hasGitlinks({ bytes }: IndexFile): boolean {
  let found = false;
  forEachEntry(bytes, (at) => (found ||= bytes.readUInt32BE(at + OFFSET.mode) === 0o160000));
  return found;
}

/** The folders that hold tracked files, at any depth. Their paths are read as UTF-8. */
export function trackedFolders({ bytes }: IndexFile): Set<string> {
  const folders = new Set<string>();
  forEachEntry(bytes, (at, end) => {
    const path = bytes.toString('utf8', at + OFFSET.path, end);
    for (let folder = dirname(path); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
  });
  return folders.add('.');
}

/** Gives where each entry starts, and where its path ends. */
function forEachEntry(bytes: Buffer, visit: (at: number, end: number) => void): void {
  for (let at = HEADER_BYTES, left = bytes.readUInt32BE(8); left > 0; left--) {
    const end = bytes.indexOf(0, at + OFFSET.path);
    visit(at, end);
    // One to eight NULs pad each entry to a multiple of eight bytes.
    at += (end - at + 8) & ~7;
  }
}

/** Where a `TreeFile` is on the disk. */
export function fileOf(checkout: Checkout, path: string): Buffer {
  return Buffer.concat([Buffer.from(`${checkout.path}/`), Buffer.from(path, 'latin1')]);
}

/** Whether a command has left a plain file there, with no link on the way. */
export function isInPlace(checkout: Checkout, path: string): boolean {
  const file = fileOf({ ...checkout, path: realpathSync(checkout.path) }, path);
  try {
    return lstatSync(file).isFile() && realpathSync.native(file, 'buffer').equals(file);
  } catch {
    return false;
  }
}

/**
 * Has git take these files for their blobs until they are next written, whatever a conversion would make
 * of them. Git reads any file that is as new as the index, so they are dated back by a second. No git
 * command records a file's times without comparing its content.
 */
export async function markUnchanged(
  checkout: Checkout,
  index: IndexFile,
  entries: IndexEntry[],
): Promise<void> {
  if (entries.length === 0) return;
  const { bytes } = index;
  const earlier = new Date(Date.now() - 1100);
  for (const { path, at } of entries) {
    const file = fileOf(checkout, path);
    lutimesSync(file, earlier, earlier);
    const { ctimeNs, mtimeNs, ino, uid, gid, size } = lstatSync(file, { bigint: true });
    const put = (offset: number, ...values: bigint[]) =>
      values.forEach((value, nth) =>
        bytes.writeUInt32BE(Number(BigInt.asUintN(32, value)), at + offset + 4 * nth),
      );
    put(OFFSET.ctime, ctimeNs / NANOSECONDS, ctimeNs % NANOSECONDS);
    put(OFFSET.mtime, mtimeNs / NANOSECONDS, mtimeNs % NANOSECONDS);
    put(OFFSET.inode, ino);
    put(OFFSET.uid, uid, gid, size);
  }
  const end = bytes.length - CHECKSUM_BYTES;
  createHash('sha1').update(bytes.subarray(0, end)).digest().copy(bytes, end);
  await writeFile(index.file, bytes);
}
