import { build, candidateAt, type Chain } from './chain';
import { afterGood, type History } from './history';
import { reach } from './placement';
import type { Plan } from './plan';
import type { Building } from './state';

/** The queue as it would be if every suspect so far were guilty. */
export interface Scenario {
  lineup: string[];
  /** How much of the lineup earlier gates may cover. */
  depth: number;
  /** The position up to which everything is taken to be good. */
  from: number;
  history: History;
}

/** A scenario's chain, and what is known about it. `landable` <= `good` < `failed`, all positions. */
export interface Survey {
  chain: Chain;
  /** Whether the chain reaches the end of the queue. */
  wholeQueue: boolean;
  /** How far passes alone carry the target, in landings of at most `maxBatch`. */
  landable: number;
  /** The last pass before the first failure. */
  good: number;
  /** The first failure that no landable pass overrules. */
  failed?: number;
  history: History;
}

/** Builds as far as the first failure, or else as far as the next round will test. */
export function* survey(plan: Plan, { lineup, depth, from, history }: Scenario): Building<Survey> {
  for (;;) {
    const chain = yield* build(plan, lineup.slice(0, depth));
    const known = read(plan, chain, from);
    const wholeQueue = depth >= lineup.length;
    const found = { chain, wholeQueue, ...known, history: afterGood(history, known.good - from) };
    if (found.failed !== undefined) return found;

    const done = candidateAt(chain, found.good).depth;
    const wanted = done + reach(plan, found.history, lineup.length - done);
    if (wanted <= depth) return found;
    depth = wanted;
  }
}

function read({ results, maxBatch }: Plan, { candidates }: Chain, from: number) {
  const passes = candidates.flatMap(({ tree }, position) => (results.pass(tree) ? [position] : []));
  const landable = passes.reduce(
    (last, next) => (next > last && next - last <= maxBatch ? next : last),
    from,
  );
  const failure = candidates.findIndex(({ tree }, at) => at > landable && results.failures(tree).length > 0);
  const failed = failure < 0 ? undefined : failure;
  const good = Math.max(landable, passes.findLast((position) => position < (failed ?? Infinity)) ?? 0);
  return { landable, good, failed };
}
