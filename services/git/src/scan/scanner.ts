import { readFile } from 'node:fs/promises';
import { present } from '@steward/api';
import { hasObject, objectPath, parsePointer } from '@steward/lfs';
import {
  createFinder,
  LARGEST_CHECKED,
  tooLarge,
  type Finder,
  type Match,
  type Stored,
} from '@steward/secret-scan';
import { LRUCache } from 'lru-cache';
import { readBlobs, readSizes } from '../chain/blobs';
import { storeOf } from '../lfs/store';
import type { Mirror } from '../mirror/mirror';

/** What a project's commits are checked against. */
export interface Secrets {
  /** Changes whenever `read` would give something else. */
  digest: string;
  read(): Stored[];
  /** For the ids of matches. */
  key: string;
  /** The tips of the origin's lasting branches. What they hold has left already. */
  published: string[];
}

export interface Scanner extends Finder, Pick<Secrets, 'published'> {
  mirror: Mirror;
  /** What was built under another version must be checked again. */
  version: string;
  /** The matches in blobs or commits. For a Git LFS pointer they are its object's, and unset if that is not here. */
  inObjects(ids: string[]): Promise<Map<string, Match[] | undefined>>;
  /** The matches that each commit adds to its parents, where that has been worked out. */
  added: LRUCache<string, Match[]>;
  /** Makes the next scanner another version. */
  outdate(): void;
}

export type Scanners = () => Promise<Scanner>;

const NONE: Secrets = { digest: '', read: () => [], key: '', published: [] };
const REMEMBERED = 50_000;
const BATCH_BYTES = 16 * 1024 * 1024;

/** Gives a scanner for the secrets as they are at each call. Results are remembered until those change. */
export function scannersOf(mirror: Mirror, readSecrets = () => Promise.resolve(NONE)): Scanners {
  let current: { digest: string; memory: ReturnType<typeof remembering> } | undefined;
  let outdated = 0;
  return async () => {
    const secrets = await readSecrets();
    const { digest, published } = secrets;
    if (current?.digest !== digest) {
      const finder = await createFinder(secrets.read(), secrets.key);
      current = { digest, memory: remembering(mirror, finder) };
    }
    return {
      ...current.memory,
      mirror,
      published,
      version: `${digest}/${outdated}`,
      outdate: () => outdated++,
    };
  };
}

function remembering(mirror: Mirror, finder: Finder) {
  const known = new LRUCache<string, Match[]>({ max: REMEMBERED });

  async function inBlob(blob: Buffer): Promise<Match[] | undefined> {
    const pointer = parsePointer(blob);
    if (!pointer) return finder.find(blob);
    if (!hasObject(storeOf(mirror), pointer)) return undefined;
    if (pointer.size > LARGEST_CHECKED) return [tooLarge(pointer.oid)];
    return finder.find(await readFile(objectPath(storeOf(mirror), pointer.oid)));
  }

  async function inObjects(ids: string[]) {
    const results = new Map(ids.map((id) => [id, known.get(id)]));
    const unknown = [...results].flatMap(([id, matches]) => (matches ? [] : id));
    const batches: string[][] = [];
    let room = 0;
    for (const [index, size] of (await readSizes(mirror, unknown)).entries()) {
      const id = present(unknown[index]);
      if (size > LARGEST_CHECKED) results.set(id, [tooLarge(id)]);
      else if (batches.length > 0 && (room -= size) >= 0) batches.at(-1)?.push(id);
      else {
        batches.push([id]);
        room = BATCH_BYTES - size;
      }
    }
    for (const batch of batches) {
      for (const [index, blob] of (await readBlobs(mirror, batch)).entries()) {
        const [id, matches] = [present(batch[index]), await inBlob(blob)];
        results.set(id, matches);
        known.set(id, matches);
      }
    }
    return results;
  }

  return { ...finder, inObjects, added: new LRUCache<string, Match[]>({ max: REMEMBERED }) };
}
