import { createHash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { present } from '@steward/api';
import { isLockfile, isManifest, mergeManifest, type Sides } from '@steward/package-files';
import { durable } from '../mirror/bare';
import { KEEPER, LOCKFILES } from '../mirror/layout';
import type { Mirror } from '../mirror/mirror';
import { resolve } from '../mirror/refs';
import type { Attributes } from './attributes';
import { readBlobs } from './blobs';
import type { ContentConflict, GitMerge } from './merge-tree';

/** The values of the `merge` attribute with which a project leaves a file to an ordinary merge. */
const ORDINARY = ['unspecified', 'set', 'text'];
const MERGES_AT_ONCE = 50;

const stores = new WeakMap<Mirror, number>();

/** Rises when a merge that conflicted may have come to be clean. */
export const lockfilesVersion = (mirror: Mirror) => stores.get(mirror) ?? 0;

/** Returns what gives each conflict's three contents. */
export async function readSides(
  mirror: Mirror,
  conflicts: ContentConflict[],
): Promise<(conflict: ContentConflict) => Sides<Buffer>> {
  const ids = [
    ...new Set(conflicts.flatMap(({ blobs: { base, ours, theirs } }) => [base, ours, theirs])),
  ].filter(Boolean);
  const contents = new Map((await readBlobs(mirror, ids)).map((bytes, index) => [ids[index], bytes]));
  const read = (id: string) => contents.get(id) ?? Buffer.alloc(0);
  return ({ blobs }) => ({ base: read(blobs.base), ours: read(blobs.ours), theirs: read(blobs.theirs) });
}

/** The contents of those of the conflicts that are manifests, and merge by key. */
export async function mergeManifests(
  mirror: Mirror,
  attributes: Attributes,
  conflicts: ContentConflict[],
): Promise<Map<ContentConflict, Buffer>> {
  const merged = new Map<ContentConflict, Buffer>();
  const manifests = conflicts.filter(({ path }) => isManifest(path));
  if (manifests.length === 0) return merged;
  const input = Buffer.from([...new Set(manifests.map(({ path }) => `${path}\0`))].join(''), 'latin1');
  const [sidesOf, { bytes }] = await Promise.all([
    readSides(mirror, manifests),
    attributes.git(['check-attr', '-z', '--stdin', 'merge'], { input }),
  ]);
  const drivers = new Map(
    [...bytes.toString('latin1').matchAll(/([^\0]+)\0merge\0([^\0]*)\0/g)].map(([, path, name]) => [
      path,
      name,
    ]),
  );
  for (const [index, conflict] of manifests.entries()) {
    if (index % MERGES_AT_ONCE === MERGES_AT_ONCE - 1) await setImmediate();
    const content =
      ORDINARY.includes(drivers.get(conflict.path) ?? '') && mergeManifest(conflict.path, sidesOf(conflict));
    if (content) merged.set(conflict, content);
  }
  return merged;
}

/** For each merge, the conflicting paths that are neither manifests which merge by key nor lockfiles. */
export async function unsettledPaths(
  mirror: Mirror,
  attributes: Attributes,
  merges: GitMerge[],
): Promise<string[][]> {
  const byKey = await mergeManifests(
    mirror,
    attributes,
    merges.flatMap(({ contents }) => contents),
  );
  return merges.map(({ paths, contents }) => {
    const settled = new Set(contents.flatMap((it) => (byKey.has(it) || isLockfile(it.path) ? it.path : [])));
    return paths.filter((path) => !settled.has(path));
  });
}

/** As with `git rerere`, a result is known by what it was made from, so it outlasts moves of the target. */
function placeOf({ path, blobs: { base, ours, theirs } }: ContentConflict): string {
  const key = createHash('sha256').update([base, ours, theirs, path].join(' ')).digest('hex');
  return `${key.slice(0, 2)}/${key.slice(2)}`;
}

/** The blobs of those of the conflicts that are lockfiles, and have been regenerated. */
export async function findRegenerated(
  mirror: Mirror,
  conflicts: ContentConflict[],
): Promise<Map<ContentConflict, string>> {
  const lockfiles = conflicts.filter(({ path }) => isLockfile(path));
  if (lockfiles.length === 0) return new Map();
  const blobs = await resolve(
    mirror,
    lockfiles.map((conflict) => `${LOCKFILES}:${placeOf(conflict)}`),
  );
  return new Map(blobs.flatMap((blob, index) => (blob ? [[present(lockfiles[index]), blob]] : [])));
}

/** They are kept for good, since a later merge checks a landing by making it again. */
export function storeRegenerated(mirror: Mirror, results: Map<ContentConflict, Buffer>): Promise<void> {
  return mirror.keepLock(async () => {
    const [last] = await resolve(mirror, [LOCKFILES]);
    const parts = [
      `commit ${LOCKFILES}\ncommitter ${KEEPER} now\ndata 0\n${last ? `from ${last}\n` : ''}`,
      ...[...results].flatMap(([conflict, bytes]) => [
        `M 100644 inline ${placeOf(conflict)}\ndata ${bytes.length}\n`,
        bytes,
      ]),
      '\ndone\n',
    ];
    const input = Buffer.concat(parts.map((part) => Buffer.from(part)));
    await mirror.git(['fast-import', '--quiet', '--done', '--date-format=now'], { input, config: durable });
    stores.set(mirror, lockfilesVersion(mirror) + 1);
  });
}
