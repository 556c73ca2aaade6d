import type { Findings } from './findings';
import { keyOf } from './gate-ref';
import { offer } from './offer';
import { groupSize, placeGates, type Stretch } from './placement';
import { freeSlots, type Plan } from './plan';
import type { Building } from './state';

/** Finishing is worth a group that is this much larger than usual. */
export const STRETCH = 1.5;

/** A search for culprits among changes that are not suspects, with whole gates or with one gate's failed tests. */
export interface Search {
  queue: readonly string[];
  /** Groups that hold a culprit. */
  groups: string[][];
  /** The changes of which nothing is known. */
  unknown: string[];
  /** The cleared changes. Each run holds them, so that one which passes has tested them together. */
  company: string[];
  rate: number;
  /** How many unknown changes to test as one group. */
  size: number;
  probeOf?: string;
}

export function searchAmong(
  queue: readonly string[],
  line: readonly string[],
  { groups: failed, clashing, cleared, rate }: Findings,
): Search {
  const size = groupSize(rate);
  const inLine = new Set(line);
  // A large group is likely to hold several culprits, which smaller ones find at the same time.
  const groups = failed
    .map((group) => group.filter((id) => inLine.has(id)))
    .filter((ids) => ids.length > 0 && (ids.length <= 2 * size + 1 || ids.every((id) => clashing.has(id))));
  const grouped = new Set(groups.flat());
  const unknown = line.filter((id) => !cleared.has(id) && !grouped.has(id));
  return { queue, groups, unknown, company: line.filter((id) => cleared.has(id)), rate, size };
}

function underWay(plan: Plan, { probeOf }: Search): Set<string>[] {
  return plan.batches.flatMap((batch) =>
    batch.probeOf === probeOf && plan.gated.has(keyOf(batch)) ? new Set(batch.ids) : [],
  );
}

/** The unknown changes as disjoint groups: those of the runs that are under way, and then the rest. */
function divide(plan: Plan, search: Search): { tested: string[][]; untested: string[][] } {
  const { size } = search;
  let rest = search.unknown;
  const tested: string[][] = [];
  for (const run of underWay(plan, search).sort((a, b) => b.size - a.size)) {
    const own = rest.filter((id) => run.has(id));
    if (own.length === 0 || own.length > 2 * STRETCH * size) continue;
    tested.push(own);
    rest = rest.filter((id) => !run.has(id));
  }
  const count =
    rest.length > STRETCH * size ? Math.max(2, Math.round(rest.length / size)) : Math.sign(rest.length);
  const untested = Array.from({ length: count }, (_, index) =>
    rest.slice(Math.round((index * rest.length) / count), Math.round(((index + 1) * rest.length) / count)),
  );
  return { tested, untested };
}

function stretchOf(plan: Plan, search: Search, ids: readonly string[], failed: boolean): Stretch {
  const marks = underWay(plan, search).map((run) => ids.findIndex((id) => !run.has(id)));
  return { ids, failed, marks: marks.filter((mark) => mark > 0) };
}

function* offerEach(plan: Plan, { queue, company, probeOf }: Search, lineups: string[][]): Building<void> {
  for (const ids of lineups) yield* offer(plan, queue, [...company, ...ids], probeOf);
}

/** Gates each group of unknown changes that no run holds yet. */
export function openGroups(plan: Plan, search: Search): Building<void> {
  return offerEach(plan, search, divide(plan, search).untested);
}

/** How many of the failed groups no run is narrowing. */
export function idleGroups(plan: Plan, search: Search): number {
  return search.groups.filter((ids) => stretchOf(plan, search, ids, true).marks.length === 0).length;
}

/** Spends up to `count` slots on prefixes of the failed groups, and of the unknown ones that are under test. */
export function narrow(plan: Plan, search: Search, count = freeSlots(plan)): Building<void> {
  const stretches = [
    ...search.groups.map((ids) => stretchOf(plan, search, ids, true)),
    ...divide(plan, search).tested.map((ids) => stretchOf(plan, search, ids, false)),
  ];
  return offerEach(plan, search, placeGates(stretches, search.rate, Math.min(count, freeSlots(plan))));
}
