import { build, buildAlone, targetAlone, type Candidate, type Chain } from './chain';
import type { PolicyMemory, RedTarget } from './memory';
import { gate, keepIfRunning, landable, landLongestPass, settleSkipped, wakeBy, type Plan } from './plan';
import { readResults, refTo } from './results';
import type { Building, Change, QueueState } from './state';
import { isTrusted } from './trust';

const FIRST_RECHECK_MS = 60_000;
const SLOWEST_RECHECK_MS = 60 * 60_000;

/** The target is red from its second failure in a row until it passes or moves. */
export function watchTarget(
  { baseTree, gates, now }: QueueState,
  { red, trustedSince }: PolicyMemory,
): Pick<PolicyMemory, 'red' | 'trustedSince'> {
  const results = readResults(gates.filter(isTrusted), trustedSince);
  if (red && (red.gate.tree !== baseTree || results.pass(baseTree)))
    return { red: undefined, trustedSince: now };

  const failures = results.failures(baseTree);
  const last = failures.at(-1);
  const isNews = last && (red ? (last.finishedAt ?? now) > red.failedAt : failures.length > 1);
  if (!isNews) return { red, trustedSince };
  const rechecks = red ? red.rechecks + 1 : 0;
  return {
    red: { gate: refTo(last), failedAt: last.finishedAt ?? now, rechecks, tried: red?.tried ?? {} },
    trustedSince,
  };
}

/**
 * Looks for a repair and blames nobody. It gates the whole chain, then each change alone (a bad one
 * may stand ahead of the repair), then each prefix (the repair may take two), then each change once
 * more (it may have flaked). After that only the target is gated, ever more seldom. Untrusted changes have a chain
 * of their own.
 */
export function* planRepair(plan: Plan, red: RedTarget, queue: readonly Change[]): Building<void> {
  const { results, state } = plan;
  if (queue.length === 0) return;

  const contenders = landable(plan, queue);
  const free = new Set(contenders.map(({ id }) => id));
  const chains: Chain[] = [];
  for (const trust of [true, false]) {
    const chain = yield* build(
      plan,
      contenders.flatMap((it) => (isTrusted(it) === trust ? it.id : [])),
    );
    landLongestPass(plan, chain);
    chains.push(chain);
  }

  const singles: Candidate[] = [];
  for (const { id, needsApproval } of queue) {
    if (!needsApproval && !free.has(id)) continue;
    const { chain: alone, candidate, conflicts, isEmpty } = yield* buildAlone(plan, id);
    if (candidate) singles.push(candidate);
    if (!needsApproval) landLongestPass(plan, alone);
    else if (conflicts) plan.eject.push({ id, reason: 'conflict' });
    else if (isEmpty || (candidate && results.pass(candidate.tree))) plan.passedAlone.push(id);
    plan.waiting.set(id, 'target_red');
  }
  for (const chain of chains) settleSkipped(plan, chain);

  const prefixes = chains.map(({ candidates }) => candidates.slice(1, plan.maxBatch + 1));
  const all = [...prefixes.flatMap((it) => it.slice(-1)), ...singles, ...prefixes.flat()].filter(
    ({ tree }) => tree !== state.baseTree && !results.pass(tree),
  );
  const failures = ({ tree }: Candidate) => Math.max(red.tried[tree] ?? 0, results.failures(tree).length);
  const failed = all.filter((candidate) => failures(candidate) > 0);
  plan.memory.red = { ...red, tried: Object.fromEntries(failed.map((each) => [each.tree, failures(each)])) };

  for (const candidate of all) keepIfRunning(plan, candidate);
  if (plan.land?.gate) return;

  const recheckAt = red.failedAt + Math.min(FIRST_RECHECK_MS * 2 ** red.rechecks, SLOWEST_RECHECK_MS);
  const isDue = recheckAt <= state.now;
  if (!isDue) wakeBy(plan, recheckAt);

  const alone = new Set(singles);
  const wanted = [
    ...(isDue ? [targetAlone(state.baseTree)] : []),
    ...all.filter((candidate) => failures(candidate) === 0),
    ...failed.filter((candidate) => failures(candidate) === 1 && alone.has(candidate)),
  ];
  for (const candidate of wanted) gate(plan, candidate);
  if (state.slots === 0 && wanted.length > 0)
    for (const [id, reason] of plan.waiting) if (reason === 'target_red') plan.waiting.set(id, 'no_slots');
}
