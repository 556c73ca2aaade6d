import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  describeMissing,
  filesWritten,
  hasObject,
  readPointers,
  storeObject,
  unpushedIn,
  type Pointer,
  type PointerFile,
} from '@steward/lfs';
import type { Mirror } from '../mirror/mirror';
import { createMutex, type Mutex } from '../mirror/mutex';
import type { Origin } from '../origin/origin';
import type { Cleared } from '../scan/clear';
import { storeOf } from './store';
import { download, upload } from './transfer';

interface Range {
  target: string;
  base: string;
  tip: Cleared;
}

/** `missing` is the fault of a change, and `refused` is not. */
export interface Obstacle {
  kind: 'missing' | 'refused';
  detail: string;
}

const downloads = new WeakMap<Mirror, Mutex>();

/** Makes sure that the mirror has these objects, and returns those that the origin lacks too. */
export async function obtain<P extends Pointer>(origin: Origin, target: string, pointers: P[]): Promise<P[]> {
  const { mirror } = origin;
  const lacking = () => pointers.filter((pointer) => !hasObject(storeOf(mirror), pointer));
  if (lacking().length === 0) return [];
  // Gates that start together want the same objects, and only the first has to fetch them.
  const lock = downloads.get(mirror) ?? createMutex();
  downloads.set(mirror, lock);
  await lock(() => download(origin, target, lacking()));
  return lacking();
}

/** Takes an object that may exist nowhere else. Returns false if the content is not the pointer's. */
export async function receive(mirror: Mirror, pointer: Pointer, content: AsyncIterable<Buffer>) {
  const store = storeOf(mirror);
  // The mark comes first, so that no backup can miss the object.
  await mkdir(unpushedIn(store), { recursive: true });
  await writeFile(join(unpushedIn(store), pointer.oid), '', { flush: true });
  return storeObject(store, pointer, content);
}

/** False until a checkout or a client first asks about an object, as a gate does for each new pointer. */
export function hasStore(mirror: Mirror): boolean {
  return existsSync(storeOf(mirror));
}

/** Gives the origin the objects of every commit from `base` to `tip`. Call it before the ref is pushed. */
export async function deliverObjects(
  origin: Origin,
  { target, base, tip }: Range,
): Promise<Obstacle | undefined> {
  const { mirror } = origin;
  const git: Mirror['git'] = (args, options) => mirror.git(args, options);
  const pointers = await readPointers(git, await filesWritten(git, [tip, `^${base}`]));
  const isHere = (pointer: Pointer) => hasObject(storeOf(mirror), pointer);
  const elsewhere = pointers.filter((pointer) => !isHere(pointer));
  const oids = [...new Set(pointers.filter(isHere).map(({ oid }) => oid))];

  const missing = await obtain(origin, target, await atLfsPaths(mirror, tip, elsewhere));
  if (missing.length > 0) return { kind: 'missing', detail: describeMissing(missing) };
  if (oids.length === 0) return undefined;
  const words = await upload(origin, target, oids);
  if (words !== undefined)
    return { kind: 'refused', detail: `the Git LFS objects could not be pushed to ${origin.url}: ${words}` };
  for (const oid of oids) await rm(join(unpushedIn(storeOf(mirror)), oid), { force: true });
  return undefined;
}

/** Anywhere else, a pointer is only text, such as a test's input. */
async function atLfsPaths(mirror: Mirror, commit: string, files: PointerFile[]): Promise<PointerFile[]> {
  if (files.length === 0) return [];
  await mkdir(mirror.scratch, { recursive: true, mode: 0o700 });
  const env = { GIT_INDEX_FILE: join(mirror.scratch, randomUUID()) };
  try {
    await mirror.git(['read-tree', commit], { env });
    const input = Buffer.from(files.map(({ path }) => `${path}\0`).join(''), 'latin1');
    const { stdout } = await mirror.git(['check-attr', '--cached', '--stdin', '-z', 'filter'], {
      env,
      input,
    });
    const fields = stdout.split('\0');
    return files.filter((_, index) => fields[3 * index + 2] === 'lfs');
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}
