import { buildGraph, type Graph, type Recall } from '../graph/graph';
import type { Lookup } from '../graph/resolve';
import { isJudged } from '../project/kinds';
import type { Project } from '../project/project';
import { idOf, type Suspect } from '../report';
import { rootsOf } from './chains';
import { unusedDependencies } from './dependencies';
import { unusedExports } from './exports';
import { deadFiles } from './files';
import { isTheme, unusedFontUtilities } from './fonts';
import { leftovers } from './leftovers';
import { judgeLiveness, type Liveness } from './liveness';

export interface Analysis {
  graph: Graph;
  liveness: Liveness;
  suspects: Suspect[];
}

export function analyse(project: Project, lookup: Lookup, recall?: Recall): Analysis {
  const graph = buildGraph(project, lookup, undefined, recall);
  const liveness = judgeLiveness(graph);
  const roots = rootsOf(graph, [...liveness.unreached.keys()]);
  const suspects = [
    ...deadFiles(graph, liveness, roots),
    ...unusedExports(graph, liveness, roots),
    ...unusedFontUtilities(graph, liveness),
    ...unusedDependencies(graph, liveness, roots),
    ...leftovers(graph),
  ];
  return { graph, liveness, suspects };
}

/** Returns what tells whether a finding held in another version of the project. It works out no more than it is asked. */
export function heldIn(project: Project, lookup: Lookup, like: Graph): (suspect: Suspect) => boolean {
  const graph = buildGraph(project, lookup, like);
  const liveness = judgeLiveness(graph);
  const lists = new Map<string, Set<string>>();
  const isIn = (name: string, find: () => Suspect[], suspect: Suspect) => {
    if (!lists.has(name)) lists.set(name, new Set(find().map(idOf)));
    return lists.get(name)?.has(idOf(suspect)) === true;
  };
  return (suspect) => {
    const { kind, path, symbol } = suspect;
    if (kind === 'dependency')
      return isIn(kind, () => unusedDependencies(graph, liveness, new Map()), suspect);
    // Only a tool or a file's name can have shown it.
    if (!isJudged(path)) return true;
    if (symbol === undefined) return liveness.unreached.has(path);
    if (isTheme(path)) return isIn('utility', () => unusedFontUtilities(graph, liveness), suspect);
    return !liveness.reach.uses(path, symbol);
  };
}
