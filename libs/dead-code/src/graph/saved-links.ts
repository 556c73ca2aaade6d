import { createHash } from 'node:crypto';
import { openCache, type CacheOptions } from '@steward/folder';
import type { Project } from '../project/project';
import type { Edge, Follow, Links } from './graph';
import type { Hint } from './mentions';
import { relinker } from './relink';

/** A file's links. A path is its place in the list of files unless git ignores it, and a pattern's hint is the pattern. */
type Saved = [
  stamp: string,
  edges: (Omit<Edge, 'from' | 'to'> & { to: number | string })[],
  hints: (string | (Omit<Hint, 'reaches'> & { reaches: number[] }))[],
  dependencies: string[],
];

/** With fewer changes than this, following them again costs less than writing the cache. */
const FILES_PER_MISS = 50;

/** What the saved links were made from. A file that has gone leaves an empty place. */
interface Layout {
  settings: string;
  paths: string[];
}

/**
 * Keeps each file's links from one scan to the next. They depend on the file itself, on which files there are, and
 * on the manifests and compiler settings. All are dropped when the last change.
 */
export function savedLinks(project: Project, { folder, version }: CacheOptions) {
  const cache = openCache<Saved | Layout>(folder, `links/${version}/${project.root}`);
  const { paths } = bringUpToDate(cache.entries, project);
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

/** Drops the entries that the project's present files may make wrong. */
function bringUpToDate(entries: Map<string, Saved | Layout>, project: Project): Layout {
  const now = [...project.files];
  const stamped = [...now.filter((it) => it.endsWith('.json')), ...project.links];
  const settings = createHash('sha256')
    .update(stamped.map((it) => `${it}\0${project.stampOf(it)}`).join('\0'))
    .digest('hex');
  const startWith = (paths: string[]) => {
    entries.set('', { settings, paths });
    return { settings, paths };
  };
  const last = entries.get('');
  if (last && !Array.isArray(last) && last.settings === settings) {
    const known = new Set(last.paths);
    const added = now.filter((it) => !known.has(it));
    const gone = last.paths.filter((it) => it !== '' && !project.files.has(it));
    if (added.length + gone.length === 0) return last;
    const mayDiffer = relinker(project, last.paths, [...added, ...gone]);
    if (mayDiffer) {
      const paths = [...last.paths.map((it) => (project.files.has(it) ? it : '')), ...added];
      const isKept = (to: number | string) => typeof to === 'string' || paths[to] !== '';
      const holds = (from: string, [, edges, hints]: Saved) =>
        project.stampOf(from) !== '' &&
        edges.every(({ to }) => isKept(to)) &&
        hints.every((it) => typeof it === 'string' || it.reaches.every(isKept)) &&
        !mayDiffer(
          from,
          hints.flatMap((it) => (typeof it === 'string' ? [] : (it.folder ?? []))),
        );
      for (const [from, saved] of entries)
        if (Array.isArray(saved) && !holds(from, saved)) entries.delete(from);
      return startWith(paths);
    }
  }
  entries.clear();
  return startWith(now);
}
