import type { Findings } from './findings';
import type { Plan } from './plan';

/** With more, their first failures would drop out of the driver's list of gates before the verdicts. */
const MOST_ON_TRIAL = 50;
/** After so many with no landing and no verdict, the head of the queue gets all the slots. */
const MOST_FRUITLESS_ROUNDS = 5;
const SHORTEST_HEAD = 8;

/**
 * The head of the queue that new gates are spent on, which is usually all of it. But runs that hold every newcomer may
 * always fail, and those that hold a cleared change from far behind cannot land.
 */
export function withinReach(plan: Plan, queue: readonly string[], { cleared }: Findings): readonly string[] {
  if (!plan.land && fruitlessRounds(plan) >= MOST_FRUITLESS_ROUNDS) {
    const firstOpen = queue.findIndex((id) => !cleared.has(id));
    if (firstOpen >= 0) return queue.slice(0, Math.max(firstOpen, SHORTEST_HEAD));
  }
  const beyond = queue.filter((id) => plan.suspects.has(id))[MOST_ON_TRIAL];
  return beyond === undefined ? queue : queue.slice(0, queue.indexOf(beyond));
}

/** How many whole gates have run one after the other since the queue last got anywhere. */
function fruitlessRounds({ state, memory }: Plan): number {
  let [rounds, from] = [0, memory.progressAt];
  const ended = state.gates.flatMap(({ probeOf, startedAt, finishedAt }) =>
    probeOf || finishedAt === undefined ? [] : { startedAt, finishedAt },
  );
  for (const { startedAt, finishedAt } of ended.sort((a, b) => a.finishedAt - b.finishedAt))
    if (startedAt >= from) [rounds, from] = [rounds + 1, finishedAt];
  return rounds;
}
