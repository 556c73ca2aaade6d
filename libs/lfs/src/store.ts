import { createHash, randomUUID } from 'node:crypto';
import { createWriteStream, existsSync, rmSync, statSync } from 'node:fs';
import { mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Pointer } from './pointers';

// A store is a git folder's `lfs` folder, laid out as git-lfs does it.

export function isOid(text: string): boolean {
  return /^[0-9a-f]{64}$/.test(text);
}

export function objectPath(store: string, oid: string): string {
  return join(store, 'objects', oid.slice(0, 2), oid.slice(2, 4), oid);
}

/** The folder of a mirror's store that has an empty file for each object which the origin may lack. */
export function unpushedIn(store: string): string {
  return join(store, 'unpushed');
}

export function hasObject(store: string, { oid, size }: Pointer): boolean {
  return statSync(objectPath(store, oid), { throwIfNoEntry: false })?.size === size;
}

/** Streams an object into a store. Returns false, and stores nothing, if the content is not the pointer's. */
export async function storeObject(
  store: string,
  { oid, size }: Pointer,
  content: AsyncIterable<Uint8Array>,
): Promise<boolean> {
  const [draft, file] = [join(store, 'tmp', randomUUID()), objectPath(store, oid)];
  const hash = createHash('sha256');
  let seen = 0;
  async function* measured() {
    for await (const chunk of content) {
      // The rest is read, so that its sender gets an answer, but it takes no room.
      if ((seen += chunk.length) > size) continue;
      hash.update(chunk);
      yield chunk;
    }
  }

  await mkdir(dirname(draft), { recursive: true });
  try {
    await pipeline(measured, createWriteStream(draft, { flush: true }));
    if (seen !== size || hash.digest('hex') !== oid) return false;
    await mkdir(dirname(file), { recursive: true });
    await rename(draft, file);
    return true;
  } finally {
    await rm(draft, { force: true });
  }
}

/** Removes the objects that were stored from `since` on and last used before `before`, unless the origin may lack them. */
export async function removeUnused(store: string, { since, before }: { since: Date; before: Date }) {
  if (!existsSync(join(store, 'objects'))) return;
  for (const oid of (await readdir(join(store, 'objects'), { recursive: true })).map((it) => basename(it))) {
    const found = isOid(oid) && (await stat(objectPath(store, oid)).catch(() => undefined));
    if (!found || found.mtime < since || found.mtime >= before || found.atime >= before) continue;
    // In one step with the removal, since an upload marks its object before it stores it.
    if (!existsSync(join(unpushedIn(store), oid))) rmSync(objectPath(store, oid), { force: true });
  }
}
