import { isWithin, parentOf } from '@steward/folder';
import { isConventional } from '../entries/entries';
import type { Graph } from '../graph/graph';
import { Reach } from '../graph/reach';
import { addTo } from '../project/finder';
import { isCode } from '../project/kinds';
import type { Package } from '../project/packages';
import type { Risk } from '../report';
import { conventionDoubts } from './conventions';
import { fileDoubts, low, packageDoubts } from './doubts';
import { loaderFinder, type Loaders } from './loaders';

export interface Liveness {
  /** All that is or may be reached. */
  reach: Reach;
  /** The files that no entry point is seen to reach, sorted, each with its risks. */
  unreached: Map<string, Risk[]>;
  doubts: Map<Package, Risk>;
  loadersOf: (owner: Package) => Loaders;
}

const isTest = (path: string) => /[._-](test|spec)\.\w+$|(^|\/)(tests?|__tests__)\//.test(path);

/** Follows all that is sure, and then all that is doubtful: what a doubtful file uses is as doubtful as it is. */
export function judgeLiveness(graph: Graph): Liveness {
  const { project, packages, entries, links } = graph;
  const reach = new Reach(graph);
  const live = reach.add(entries.files);
  const doubts = packageDoubts(graph, reach);
  const loadersOf = loaderFinder(graph, reach);
  const byConvention = conventionDoubts(graph, reach, loadersOf);
  const paths = [...project.files].filter((path) => !reach.has(path)).sort();
  const unreached = new Map(
    paths.map((path) => [
      path,
      [
        ...[doubts.get(packages.of(path)) ?? []].flat(),
        ...fileDoubts(graph, reach, path),
        ...byConvention(path),
      ],
    ]),
  );
  const isLow = (path: string) =>
    unreached.get(path)?.some(({ confidence }) => confidence === 'low') ?? false;

  const sources = [...live];
  function doubt(path: string, risk?: Risk, names?: string[], cause?: string): void {
    if (risk && !unreached.get(path)?.some((it) => it.confidence === 'low' && !it.yields))
      addTo(unreached, path, risk);
    const yields = unreached.get(path)?.every((it) => it.yields === true || it.confidence === 'medium');
    for (const file of reach.add([path], names, cause)) {
      sources.push(file);
      if (!isLow(file))
        addTo(
          unreached,
          file,
          low('used-by-unchecked', `it is reached from ${path}, which may be in use`, yields),
        );
    }
  }

  const hinted = new Set<string>();
  function followHints(): void {
    for (const from of sources.splice(0)) {
      const isLoader = project.facts(from).loadsUnknown === true && !isConventional(from);
      const below = (path: string) =>
        isCode(path) && isWithin(parentOf(from), path) && packages.of(path) === packages.of(from);
      const hints = [
        ...(links.get(from)?.hints ?? []),
        ...(isLoader
          ? [
              {
                reaches: below,
                reason: 'computed-path' as const,
                why: `${from} imports a path that is worked out at run time`,
              },
            ]
          : []),
      ];
      for (const { reaches, reason, why } of hints) {
        for (const path of Array.isArray(reaches) ? reaches : paths.filter(reaches)) {
          // Tests are full of made-up paths. If one does need the file, an apply's checks show it.
          if (isTest(from) && isCode(path)) continue;
          if (!unreached.has(path) || hinted.has(path) || path === from) continue;
          hinted.add(path);
          doubt(path, low(reason, why), undefined, from);
        }
      }
    }
    if (sources.length > 0) followHints();
  }

  for (const path of paths.filter(isLow)) doubt(path);
  followHints();
  for (let isSettled = false; !isSettled;) {
    const partlyLive = paths.flatMap((path) => {
      const target =
        project.facts(path).isBarrel &&
        !reach.has(path) &&
        links.get(path)?.edges.find(({ to }) => reach.has(to));
      return target ? { path, target: target.to } : [];
    });
    for (const { path, target } of partlyLive)
      doubt(path, low('unsure', `it is a barrel over ${target}, which is not dead`), [], target);
    followHints();
    isSettled = partlyLive.length === 0;
  }
  for (const path of unreached.keys()) if (!project.files.has(path)) unreached.delete(path);
  return { reach, unreached, doubts, loadersOf };
}
