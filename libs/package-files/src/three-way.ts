import { isDeepStrictEqual } from 'node:util';

/** `ours` is the target's, `theirs` the change's, and `base` is where they parted. */
export interface Sides<T> {
  base: T;
  ours: T;
  theirs: T;
}

/** Ends a merge that would need a guess. It never leaves this library. */
export class Conflict extends Error {}

export type Table = Record<string, unknown>;

export function isTable(value: unknown): value is Table {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

export const tableOf = (value: unknown): Table => (isTable(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

export function mapSides<T, U>({ base, ours, theirs }: Sides<T>, map: (side: T) => U): Sides<U> {
  return { base: map(base), ours: map(ours), theirs: map(theirs) };
}

/** Takes the side that changed. If both did, and differently, `onBoth` decides. */
export function pick<T>({ base, ours, theirs }: Sides<T>, onBoth: () => T = conflict): T {
  if (isDeepStrictEqual(theirs, base) || isDeepStrictEqual(theirs, ours)) return ours;
  return isDeepStrictEqual(ours, base) ? theirs : onBoth();
}

export function conflict(reason = 'both sides changed one value'): never {
  throw new Conflict(reason);
}

/** Merges tables key by key. Any other value is one piece, and a missing key is `undefined`. */
export function mergeValues(sides: Sides<unknown>, onBoth: (sides: Sides<unknown>) => unknown): unknown {
  const { ours, theirs } = sides;
  if (!isTable(ours) || !isTable(theirs)) return pick(sides, () => onBoth(sides));
  const entries = mapSides(sides, (side) => new Map(Object.entries(tableOf(side))));
  return Object.fromEntries(mergeMaps(entries, (values) => mergeValues(values, onBoth)));
}

/** Calls `merge` for each key that either side has, in the order of `mergeOrder`. Undefined leaves the key out. */
export function mergeMaps<T>(
  sides: Sides<ReadonlyMap<string, T>>,
  merge: (values: Sides<T | undefined>, key: string) => T | undefined,
): Map<string, T> {
  const merged = new Map<string, T>();
  for (const key of mergeOrder(mapSides(sides, (side) => [...side.keys()]))) {
    const values = mapSides(sides, (side) => side.get(key));
    const value = merge(values, key);
    if (value !== undefined) merged.set(key, value);
  }
  return merged;
}

const orders = [new Intl.Collator('en').compare, (a: string, b: string) => (a < b ? -1 : Number(a > b))];

/**
 * Our order, unless only they rearranged the keys. The other side's new keys follow what they followed there. Where
 * both added keys in one place, lists that were sorted stay sorted.
 */
function mergeOrder({ base, ours, theirs }: Sides<string[]>): string[] {
  const inBase = new Set(base);
  function isRearranged(side: string[]): boolean {
    const kept = new Set(side);
    return !isDeepStrictEqual(
      side.filter((key) => inBase.has(key)),
      base.filter((key) => kept.has(key)),
    );
  }
  const [first, second] = isRearranged(theirs) && !isRearranged(ours) ? [theirs, ours] : [ours, theirs];
  const [inFirst, inSecond] = [new Set(first), new Set(second)];
  const order = orders.find((compare) =>
    [first, second].every((keys) => keys.every((key, at) => compare(keys[at - 1] ?? key, key) <= 0)),
  );
  if (order) return [...new Set([...first, ...second])].sort(order);

  const [ofFirst, ofSecond] = [runsOf(first, inSecond), runsOf(second, inFirst)];
  return [...ofFirst].flatMap(([shared, run]) => [shared ?? [], run, ofSecond.get(shared) ?? []].flat());
}

/** The keys that only this side has, by the shared key that they follow. */
function runsOf(keys: string[], inOther: Set<string>): Map<string | undefined, string[]> {
  let run: string[] = [];
  const runs = new Map<string | undefined, string[]>([[undefined, run]]);
  for (const key of keys) {
    if (inOther.has(key)) runs.set(key, (run = []));
    else run.push(key);
  }
  return runs;
}

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

/** By key. A key that comes again is told apart by its count. */
export function keyed<T>(items: T[], keyOf: (item: T) => string): Map<string, T> {
  const found = new Map<string, T>();
  const counts = new Map<string, number>();
  for (const item of items) {
    const key = keyOf(item);
    const count = counts.get(key) ?? 0;
    counts.set(key, count + 1);
    found.set(count === 0 ? key : `${key}\n${count}`, item);
  }
  return found;
}
