import { readFileSync, statSync } from 'node:fs';
import { attempt, openCache, type CacheOptions } from '@steward/folder';
import { decode } from '@steward/text';
import { factsOf } from '../facts/read';
import type { Facts } from '../facts/facts';
import { loadParser } from '../facts/syntax';
import { listFiles, stampOf, type Listing, type Location } from './listing';

/** The repository's files at one moment. */
export interface Project extends Location, Omit<Listing, 'stamps'> {
  files: Set<string>;
  read: (path: string) => string | undefined;
  facts: (path: string) => Facts;
  /** Changes when the file does. */
  stampOf: (path: string) => string;
}

/** With fewer changes than this, reading them again costs less than writing the cache. */
const FILES_PER_MISS = 200;

export async function openProject(location: Location, cacheOptions?: CacheOptions, listed?: Listing) {
  const { root } = location;
  const listing = listed ?? listFiles(location);
  const cache = openCache<[stamp: string, Facts]>(
    cacheOptions?.folder,
    `${cacheOptions?.version ?? ''}/${root}`,
  );
  const [{ stamps, ...rest }] = await Promise.all([listing, loadParser()]);
  const read = (path: string) => attempt(() => decode(readFileSync(`${root}/${path}`)));
  // An import can lead to a file that git ignores, such as a generated one.
  const stampAt = (path: string) =>
    stamps.get(path) ?? attempt(() => stampOf(statSync(`${root}/${path}`))) ?? '';
  const known = new Map<string, Facts>();
  let misses = 0;

  function facts(path: string): Facts {
    let found = known.get(path);
    if (found) return found;
    const stamp = stampAt(path);
    const entry = cache.entries.get(path);
    if (entry?.[0] === stamp) found = entry[1];
    else {
      cache.entries.set(path, [stamp, (found = factsOf(path, () => read(path)))]);
      misses++;
    }
    known.set(path, found);
    return found;
  }

  function saveCache(): void {
    if (misses * FILES_PER_MISS < known.size) return;
    for (const path of cache.entries.keys()) if (!known.has(path)) cache.entries.delete(path);
    cache.save();
  }

  const project: Project = {
    ...location,
    ...rest,
    files: new Set(stamps.keys()),
    read,
    facts,
    stampOf: stampAt,
  };
  return { project, saveCache };
}

/** The project with other text in some files. Those that have none are not there. */
export function withVersions(project: Project, versions: Map<string, string | undefined>): Project {
  const files = new Set(project.files);
  const facts = new Map<string, Facts>();
  for (const [path, text] of versions) {
    if (text === undefined) files.delete(path);
    else files.add(path);
    facts.set(path, text === undefined ? {} : factsOf(path, () => text));
  }
  return {
    ...project,
    files,
    read: (path) => (versions.has(path) ? versions.get(path) : project.read(path)),
    facts: (path) => facts.get(path) ?? project.facts(path),
  };
}
