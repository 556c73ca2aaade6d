import { isConventional } from '../entries/entries';
import { isJudged } from '../project/kinds';
import { idOf, type Suspect } from '../report';
import type { ToolRun } from '../tools';
import type { Analysis } from './analysis';
import { low } from './doubts';

/** Frameworks of other languages find these by name. */
const FOREIGN_ENTRY =
  /(^|\/)(test_[^/]*|[^/]*_test|conftest|setup|manage|settings|urls|wsgi|asgi|admin|apps|models|noxfile|conf|__main__)\.(py|go)$|(^|\/)(models|settings|alembic|management)\//;

/**
 * Adds what the project's tools said. In JavaScript they only confirm: what the graph reaches is alive, whatever
 * they say. In other languages they are the only source.
 */
export function withClaims({ graph, suspects }: Analysis, runs: ToolRun[]): Suspect[] {
  const byId = new Map(suspects.map((suspect) => [idOf(suspect), suspect]));
  for (const { tool, claims } of runs) {
    for (const { kind, path, symbol, line, said, doubt } of claims) {
      const id = idOf({ path, symbol });
      const fact = `${tool} reports: ${said.replace(/\.$/, '')}.`;
      const known = byId.get(id);
      const risks = doubt ? [low('unsure', doubt)] : [];
      if (known?.facts.includes(fact)) continue;
      if (known) {
        const left = doubt ? known.risks : known.risks.filter(({ yields }) => !yields);
        byId.set(id, { ...known, facts: [...known.facts, fact], risks: left });
      } else if (
        !isJudged(path) &&
        !path.endsWith('package.json') &&
        !isConventional(path) &&
        !FOREIGN_ENTRY.test(path) &&
        !graph.entries.starts.has(path)
      ) {
        const facts = [line ? fact.replace(/\.$/, ` (line ${line}).`) : fact, '0 importers.'];
        byId.set(id, { kind, path, symbol, users: [], importers: 0, facts, risks });
      }
    }
  }
  return [...byId.values()];
}
