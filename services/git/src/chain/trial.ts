import { present } from '@steward/api';
import type { Mirror } from '../mirror/mirror';
import type { Tip } from '../mirror/refs';
import { attributesOf } from './attributes';
import { forkOf, readLineage } from './lineage';
import { mergeChanges } from './merge';

export type Outcome = 'built' | 'empty' | 'conflict';

export interface Trial {
  outcome: Outcome;
  conflicts: string[];
}

/** What would become of each change if it were the only one on `tip`. */
export async function tryAlone(mirror: Mirror, tip: Tip, changes: string[]): Promise<Outcome[]> {
  return (await mergeAlone(mirror, tip, changes)).map(({ outcome }) => outcome);
}

export async function mergeAlone(mirror: Mirror, tip: Tip, changes: string[]): Promise<Trial[]> {
  if (changes.length === 0) return [];
  const [lineage, attributes] = await Promise.all([
    readLineage(mirror, tip.commit, changes),
    attributesOf(mirror, tip.tree),
  ]);
  const forks = changes.map((change) => ({ tip, change, bases: forkOf(lineage, change).bases }));
  const open = forks.filter(({ change, bases }) => bases.length > 0 && bases[0] !== change);
  const results = await mergeChanges(mirror, attributes, lineage, open);
  const merges = new Map(open.map(({ change }, index) => [change, present(results[index])]));

  return forks.map(({ change, bases }) => {
    const merge = merges.get(change);
    if (!merge) return { outcome: bases.length === 0 ? 'conflict' : 'empty', conflicts: [] };
    if (merge.outcome === 'conflict') return { outcome: 'conflict', conflicts: merge.files };
    return { outcome: merge.tree === tip.tree ? 'empty' : 'built', conflicts: [] };
  });
}
