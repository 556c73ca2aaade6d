import type { Graph } from '../graph/graph';
import type { Reach } from '../graph/reach';
import type { Suspect } from '../report';
import { low, medium, publicRisk } from './doubts';
import { importersText } from './files';
import type { Liveness } from './liveness';

/** The files that take an export, directly or through barrels, and the re-exports on the way. */
export function takersOf({ incoming }: Graph, reach: Reach, path: string, name: string) {
  const [users, passes] = [
    new Set<string>(),
    new Map<string, { from: string; specifier: string; exported: string }>(),
  ];
  const pending = [{ path, name }];
  for (const { path: file, name: wanted } of pending) {
    for (const { from, names, exported, specifier = '' } of incoming.get(file) ?? []) {
      if (names && wanted !== '*' && !names.includes(wanted)) continue;
      if (exported === undefined) users.add(from);
      else if (!passes.has(`${from}\0${specifier}\0${exported}\0${wanted}`)) {
        const isNamed = exported !== '*' && (names !== undefined || wanted === '*');
        passes.set(`${from}\0${specifier}\0${exported}\0${wanted}`, {
          from,
          specifier,
          exported: isNamed ? exported : '*',
        });
        const next = exported === '*' ? wanted : exported;
        if (next === '*' || reach.provides(from, next)) pending.push({ path: from, name: next });
      }
    }
  }
  return { users: [...users].sort(), passes: [...passes.values()] };
}

/** The `b` of each string `${a}.b`. */
function computedMembers({ project }: Graph): Set<string> {
  const found = new Set<string>();
  for (const path of project.files)
    for (const text of project.facts(path).strings ?? [])
      if (text.includes('*')) found.add(text.slice(text.lastIndexOf('.') + 1));
  return found;
}

export function unusedExports(
  graph: Graph,
  { reach, unreached, doubts, loadersOf }: Liveness,
  roots: Map<string, string>,
): Suspect[] {
  const { project, packages } = graph;
  let members: Set<string> | undefined;
  // As in the template of a code generator, whose output is not in the repository.
  const isInString = (name: string) => (members ??= computedMembers(graph)).has(name);
  return [...project.files].flatMap((path) => {
    const { exports = [], isBarrel } = project.facts(path);
    if (unreached.has(path) || isBarrel) return [];
    return exports.flatMap(({ name, line, isType, usedInside, acts, isEntangled, variable }): Suspect[] => {
      // A type that its own file uses is exported so that callers can name it.
      if (reach.uses(path, name) || isEntangled || (isType && usedInside)) return [];
      const { users } = takersOf(graph, reach, path, name);
      const owner = packages.of(path);
      const { driver } = loadersOf(owner);
      const risks = [
        medium('no tool has confirmed that the export is unused', true),
        publicRisk(graph, path),
        doubts.get(owner),
        isInString(name) ? low('named', 'a string that is put together may name it') : undefined,
        driver === undefined
          ? undefined
          : low('unknown-loader', `${driver} may use it, by conventions that are not known`, true),
        acts && !usedInside
          ? low('unsure', 'its value comes from a call, which may be there for what it does')
          : undefined,
        project.facts(path).hasDecorators
          ? low('reflection', 'decorators may register it by reflection')
          : undefined,
      ];
      return [
        {
          kind: 'export',
          path,
          symbol: name,
          users,
          importers: users.length,
          root: users[0] && (roots.get(users[0]) ?? users[0]),
          facts: [
            `Nothing that is reached imports ${variable ? 'this font' : 'it'} (line ${line}).`,
            importersText(users),
            ...(usedInside ? ['Its own file uses it, so only the export would go.'] : []),
          ],
          risks: risks.filter((risk) => risk !== undefined),
        },
      ];
    });
  });
}
