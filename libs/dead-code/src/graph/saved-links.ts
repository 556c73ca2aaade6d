import { createHash } from 'node:crypto';
import { openCache, type CacheOptions } from '@steward/folder';
import type { Project } from '../project/project';
import type { Edge, Follow, Links } from './graph';
import type { Hint } from './mentions';

/** A file's links. A path is its place in the list of files unless git ignores it, and a pattern's hint is the pattern. */
type Saved = [
  stamp: string,
  edges: (Omit<Edge, 'from' | 'to'> & { to: number | string })[],
  hints: (string | (Omit<Hint, 'reaches'> & { reaches: number[] }))[],
  dependencies: string[],
];

/** With fewer changes than this, following them again costs less than writing the cache. */
const FILES_PER_MISS = 50;

/**
 * Keeps each file's links from one scan to the next. They depend on the file itself, on which files there are, and
 * on the manifests and compiler settings, so all are dropped when either of the last two changes.
 */
export function savedLinks(project: Project, { folder, version }: CacheOptions) {
  const paths = [...project.files];
  const layout = createHash('sha256')
    .update(paths.map((it) => (it.endsWith('.json') ? `${it}\0${project.stampOf(it)}` : it)).join('\0'))
    .digest('hex');
  const cache = openCache<Saved | string>(folder, `links/${version}/${project.root}`);
  if (cache.entries.get('') !== layout) cache.entries.clear();
  cache.entries.set('', layout);
  const pathAt = (place: number) => paths[place] ?? '';
  let places: Map<string, number> | undefined;
  const placeOf = (path: string) =>
    (places ??= new Map(paths.map((it, place) => [it, place]))).get(path) ?? -1;
  const ignored = new Map<string, boolean>();
  const isThere = (to: number | string) =>
    typeof to === 'number' || (ignored.get(to) ?? ignored.set(to, project.stampOf(to) !== '').get(to));
  let misses = 0;

  /** Undefined for a file with an import that leads nowhere, as it may after a build. */
  function toSaved(stamp: string, { edges, hints, dependencies, missing }: Links): Saved | undefined {
    const kept = hints.flatMap<Saved[2][number]>(({ reaches, ...hint }) =>
      Array.isArray(reaches) ? { ...hint, reaches: reaches.map(placeOf) } : (hint.pattern ?? []),
    );
    if (missing !== undefined || kept.length < hints.length) return undefined;
    return [
      stamp,
      edges.map(({ from: _, ...edge }) => ({
        ...edge,
        to: placeOf(edge.to) < 0 ? edge.to : placeOf(edge.to),
      })),
      kept,
      dependencies,
    ];
  }

  return {
    recall: (from: string, follow: Follow): Links => {
      const [stamp, known] = [project.stampOf(from), cache.entries.get(from)];
      if (Array.isArray(known) && known[0] === stamp && known[1].every(({ to }) => isThere(to))) {
        const [, edges, hints, dependencies] = known;
        return {
          edges: edges.map(({ to, names, exported, owner, specifier }) => ({
            from,
            to: typeof to === 'string' ? to : pathAt(to),
            names,
            exported,
            owner,
            specifier,
          })),
          hints: hints.flatMap((hint) =>
            typeof hint === 'string'
              ? follow.patterns(from, [hint])
              : { ...hint, reaches: hint.reaches.map(pathAt) },
          ),
          dependencies,
        };
      }
      const links = follow.all(from);
      const saved = toSaved(stamp, links);
      if (saved) {
        cache.entries.set(from, saved);
        misses++;
      }
      return links;
    },

    save(): void {
      if (misses * FILES_PER_MISS >= paths.length) cache.save();
    },
  };
}
