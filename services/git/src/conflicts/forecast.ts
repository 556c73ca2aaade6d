import { createHash } from 'node:crypto';
import { present } from '@steward/api';
import type { Forecast, UnfinishedWork } from '@steward/api/internal/git/v1/conflict';
import { isLockfile, isManifest } from '@steward/package-files';
import { LRUCache } from 'lru-cache';
import { blobOf, nameOf, readEdits, touchesFile, type Edit } from '../chain/diffs';
import { forkOf, readLineage } from '../chain/lineage';
import type { Mirror } from '../mirror/mirror';
import { createMutex } from '../mirror/mutex';
import { resolve, type Tip } from '../mirror/refs';
import { tryPairs, type Branch } from './trials';

export type ForecastConflicts = (tip: Tip, works: UnfinishedWork[]) => Promise<Forecast[]>;

/** What a commit brings to the target. */
interface Footprint extends Branch {
  own: Set<string>;
  edits: Edit[];
}

interface Work extends Footprint {
  earlier: string[];
  forecast: Forecast;
}

interface Pair {
  works: [Work, Work];
  shared: [Edit, Edit][];
}

const LISTED_PATHS = 200;
const LISTED_FILES = 20;

/**
 * Only pairs that share a path are merged, and the result is remembered by the contents of those paths. So a
 * snapshot costs a merge only for each other work that has a file which it has just edited.
 */
export function conflictForecaster(mirror: Mirror): ForecastConflicts {
  const lock = createMutex();
  const footprints = new LRUCache<string, Footprint>({
    maxSize: 500_000,
    sizeCalculation: ({ own, edits }) => 50 + own.size + edits.length,
  });
  const results = new LRUCache<string, string[]>({
    maxSize: 400_000,
    sizeCalculation: ({ length }) => 1 + length,
  });

  async function readFootprints(tip: Tip, commits: string[]): Promise<Map<string, Footprint | undefined>> {
    const found = new Map(commits.map((commit) => [commit, footprints.get(tip.commit + commit)]));
    const unknown = commits.filter((commit) => !found.get(commit));
    if (unknown.length === 0) return found;
    // A repair of the mirror may have lost a snapshot.
    const stored = (await resolve(mirror, unknown)).filter((commit) => commit !== undefined);
    const lineage = await readLineage(mirror, tip.commit, stored);
    const forks = stored.map((commit) => ({ commit, ...forkOf(lineage, commit) }));
    const diffs = await readEdits(
      mirror,
      forks.map(({ commit, bases: [from = commit] }) => ({ from, to: commit })),
    );
    for (const [index, { commit, bases, own }] of forks.entries()) {
      const footprint = {
        commit,
        bases,
        own: new Set(own.map(({ id }) => id)),
        edits: present(diffs[index]),
      };
      found.set(commit, footprint);
      footprints.set(tip.commit + commit, footprint);
    }
    return found;
  }

  return (tip, asked) =>
    lock(async () => {
      const known = await readFootprints(tip, [...new Set(asked.map(({ commit }) => commit))]);
      const forecasts = asked.map(({ taskId }): Forecast => ({ taskId, paths: [], conflicts: [] }));
      const works = withoutInherited(
        asked.flatMap(({ commit, earlier }, index) => {
          const footprint = known.get(commit);
          return footprint ? { ...footprint, earlier, forecast: present(forecasts[index]) } : [];
        }),
      );
      for (const { edits, forecast } of works) {
        const files = edits.filter(
          (edit) => touchesFile(edit) && !isLockfile(edit.path) && !isManifest(edit.path),
        );
        forecast.paths = files.slice(0, LISTED_PATHS).map(nameOf);
      }

      const pairs = findPairs(works).map((pair) => ({ ...pair, key: keyOf(pair) }));
      const files = new Map(pairs.map(({ key }) => [key, results.get(key)]));
      const untried = [
        ...new Map(pairs.flatMap(({ key, works: two }) => (files.get(key) ? [] : [[key, two]]))),
      ];
      const tried = await tryPairs(
        mirror,
        tip,
        untried.map(([, two]) => two),
      );
      for (const [index, [key]] of untried.entries()) {
        files.set(key, tried[index]);
        results.set(key, tried[index]);
      }

      for (const { works: two, key } of pairs) {
        const conflicting = present(files.get(key)).slice(0, LISTED_FILES);
        if (conflicting.length === 0) continue;
        const [a, b] = [two[0].forecast, two[1].forecast];
        a.conflicts.push({ taskId: b.taskId, files: conflicting });
        b.conflicts.push({ taskId: a.taskId, files: conflicting });
      }
      return forecasts;
    });
}

const standsOn = (upper: Work, { commit, earlier }: Work) =>
  upper.own.has(commit) || earlier.some((it) => upper.own.has(it));

/** A conflict in what a stacked change merely carries belongs to the change beneath it. */
function withoutInherited(works: Work[]): Work[] {
  const idOf = ({ path, after }: Edit) => `${after ?? ''} ${path}`;
  return works.map((work) => {
    const beneath = works.filter((other) => other.commit !== work.commit && work.own.has(other.commit));
    const inherited = new Set(beneath.flatMap(({ edits }) => edits.map(idOf)));
    return { ...work, edits: work.edits.filter((edit) => !inherited.has(idOf(edit))) };
  });
}

function findPairs(works: Work[]): Pair[] {
  const pairs = new Map<number, Pair>();
  const editors = new Map<string, { index: number; edit: Edit }[]>();
  // A folder counts only where it is removed, which may be a rename, or meets a file of its name.
  const mayClash = (edit: Edit) => touchesFile(edit) || edit.after === undefined;
  for (const [index, work] of works.entries()) {
    for (const edit of work.edits) {
      const earlier = editors.get(edit.path) ?? [];
      for (const other of earlier) {
        if (other.edit.after === edit.after && edit.after !== undefined) continue;
        if (!mayClash(edit) && !mayClash(other.edit)) continue;
        if (isLockfile(edit.path) && edit.after && other.edit.after) continue;
        const key = other.index * works.length + index;
        const pair = pairs.get(key) ?? { works: [present(works[other.index]), work], shared: [] };
        pair.shared.push([other.edit, edit]);
        pairs.set(key, pair);
      }
      earlier.push({ index, edit });
      editors.set(edit.path, earlier);
    }
  }
  return [...pairs.values()].filter(({ works: [a, b] }) => !standsOn(a, b) && !standsOn(b, a));
}

function keyOf({ works: [a, b], shared }: Pair): string {
  // After a rename, or with commits in common, the result depends on more than the paths that they share.
  const isPlain =
    shared.flat().every(({ after }) => blobOf(after)) && ![...a.own].some((id) => b.own.has(id));
  return createHash('sha1')
    .update(JSON.stringify(isPlain ? shared : [a.commit, b.commit, shared]))
    .digest('base64');
}
