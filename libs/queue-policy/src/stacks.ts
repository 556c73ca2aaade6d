import type { Change } from './state';

/** Which changes are stacked on which. */
export interface Stacks {
  basesOf(id: string): readonly string[];
  /** The lineup without the changes that lack one of their bases ahead of them. */
  supported(lineup: readonly string[]): string[];
  /** These changes and all that are beneath them, each after its bases and otherwise in the order given. */
  withBases(ids: readonly string[]): string[];
}

export function readStacks(changes: readonly Change[]): Stacks {
  const bases = new Map(changes.map(({ id, stackedOn = [] }) => [id, stackedOn]));
  const basesOf = (id: string) => bases.get(id) ?? [];
  return {
    basesOf,

    supported(lineup) {
      const kept = new Set<string>();
      for (const id of lineup) if (basesOf(id).every((base) => kept.has(base))) kept.add(id);
      return [...kept];
    },

    withBases(ids) {
      const seen = new Set<string>();
      const ordered: string[] = [];
      const path = ids.toReversed();
      for (let id = path.pop(); id !== undefined; id = path.pop()) {
        const next = basesOf(id).find((base) => bases.has(base) && !seen.has(base));
        seen.add(id);
        if (next === undefined) ordered.push(id);
        else path.push(id, next);
      }
      return [...new Set(ordered)];
    },
  };
}
