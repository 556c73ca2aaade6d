import { afterLanding, isOn, MOST_COMPANY } from './batches';
import type { Chain } from './chain';
import { afterBad } from './history';
import { isFromClue, type Batch } from './memory';
import { candidateOf, track } from './offer';
import { readPassing } from './passing';
import { blame, freeSlots, gate, landingOf, wakeBy, type Plan } from './plan';
import type { Results } from './results';
import type { Building } from './state';
import { judge, type Failure } from './verdict';

/**
 * The failures that count against a change: all else in their batches has landed. `parent` is the target. An earlier
 * one must have passed, or its own fault may have been the cause.
 */
function failuresOf(results: Results, batches: readonly Batch[], id: string, parent: string) {
  return batches
    .filter(
      ({ probeOf, ids, base }) =>
        !probeOf && ids.length === 1 && ids[0] === id && (base === parent || results.pass(base)),
    )
    .flatMap(({ tree, base, mixed, partial, landed }) =>
      results.failures(tree).map((failed): Failure & { landed: string[] } => ({
        gate: failed,
        aloneOn: mixed ? undefined : base,
        isPartial: partial,
        landed,
      })),
    );
}

/**
 * Ejects the guilty changes at the head of the chain, and returns the rest of `queue`, its changes that were built. A
 * change behind an undecided one may yet need that one, even if it waits for a conflict to go away.
 */
export function blameHead(plan: Plan, { links }: Chain, queue: readonly string[]): string[] {
  const gone = new Set<string>();
  const isHeldUp = (id: string) => plan.stacks.basesOf(id).some((base) => gone.has(base));
  for (const { id, outcome } of links) {
    if (!isHeldUp(id) && !(outcome === 'built' && blameIfGuilty(plan, id))) break;
    gone.add(id);
  }
  const kept = new Set(plan.stacks.supported(queue.filter((id) => !gone.has(id))));
  for (const id of queue) if (!kept.has(id)) plan.waiting.set(id, 'stacked');
  return [...kept];
}

function blameIfGuilty(plan: Plan, id: string): boolean {
  const { results, state, memory } = plan;
  const failures = failuresOf(results, plan.batches, id, state.baseTree);
  const verdict = judge(results, failures, state.baseTree);
  if (verdict.outcome !== 'guilty' || plan.land?.lineup.includes(id)) return false;

  blame(plan, id, verdict, [...new Set(failures.flatMap(({ landed }) => landed))].slice(-MOST_COMPANY));
  memory.history = afterBad(memory.history);
  memory.progressAt = state.now;
  plan.batches = plan.batches.filter(({ ids }) => !ids.includes(id));
  const suspicion = plan.suspects.get(id);
  if (suspicion && isFromClue(suspicion)) memory.falseLeads = 0;
  plan.suspects.delete(id);
  return true;
}

export interface Outlook {
  /** With the suspects. */
  queue: readonly string[];
  /** Without the suspects and what is stacked on them. */
  line: readonly string[];
  isLikelyGood: (ids: readonly string[]) => boolean;
  /** Stricter, for a gate whose failure must be put down to the one change on top of them. */
  isVeryLikelyGood: (ids: readonly string[]) => boolean;
}

/**
 * Gates each suspect until enough failures will count against it once the line has landed. Those that hold up a landing
 * come first.
 */
export function* trySuspects(plan: Plan, outlook: Outlook): Building<void> {
  const landing = new Set(landingOf(plan));
  const line = outlook.line.filter((id) => !landing.has(id));
  const mayPass = readPassing(plan, outlook.queue);
  const suspects = outlook.queue.filter((id) => plan.suspects.has(id));
  const blocking = suspects.filter((id) => !mayPass(id, line));
  for (const id of new Set([...blocking, ...suspects]))
    if (freeSlots(plan) > 0) yield* trySuspect(plan, id, blocking.includes(id), { ...outlook, line });
}

/** Here `line` is without what lands now. */
function* trySuspect(plan: Plan, id: string, isBlocking: boolean, outlook: Outlook): Building<void> {
  const { results, state, stacks, batches } = plan;
  const { queue, line, isLikelyGood, isVeryLikelyGood } = outlook;
  const landing = landingOf(plan);
  const bases = stacks.basesOf(id).filter((base) => !landing.includes(base));
  if (!bases.every((base) => line.includes(base))) return;
  const before = new Set(queue.slice(0, queue.indexOf(id)));
  const ahead = line.filter((other) => before.has(other));
  const { failures, verdict, whole } = foresee(plan, id, outlook);
  if (verdict.outcome === 'guilty' && !isBlocking) return;

  const complete = failures.filter(({ isPartial }) => !isPartial);
  // Alone on the target it can start at once, and lets others pass. Only failures with all that is ahead blame it.
  let company: readonly string[];
  const goesAlone = bases.length === 0 && (isBlocking || failures.length === 0) && !isVeryLikelyGood(ahead);
  if (ahead.length === 0 || goesAlone) company = [];
  else if (!isLikelyGood(ahead)) return;
  else if (isBlocking) company = ahead;
  else if (whole && !complete.some(({ aloneOn }) => aloneOn)) company = line;
  else if (complete.length === 0 || complete.some(({ aloneOn }) => aloneOn)) company = ahead;
  else return;

  const since = Math.min(...failures.map(({ gate: { startedAt } }) => startedAt));
  const isWitnessed = hasWitness(plan, since) || (whole && plan.gated.has(whole) && isLikelyGood(line));
  const lacksWitness = verdict.outcome === 'open' && verdict.checkParent && !isWitnessed;
  // One of the line's gates will soon pass, and serve.
  if (lacksWitness && line.length > 0 && !isBlocking) return;
  const isTried = batches.some(({ trialOf, tree }) => trialOf === id && plan.gated.has(tree));
  if (lacksWitness && line.length === 0) gate(plan, yield* candidateOf(plan, queue, []));
  const wantsRetry = isBlocking || (verdict.outcome === 'open' && verdict.retry);
  if (isTried || !wantsRetry || freeSlots(plan) === 0) return;

  const candidate = yield* candidateOf(plan, queue, [...company, id]);
  const { batch, isNew } = track(plan, candidate);
  if (!results.pass(candidate.tree)) {
    batch.trialOf = id;
    gate(plan, candidate);
  } else if (isNew) {
    wakeBy(plan, state.now + 1);
  }
}

/** How a suspect's case will stand if the line lands. `whole` is the line's tree, if that has passed or is being gated. */
function foresee(plan: Plan, id: string, { queue, line, isLikelyGood }: Outlook) {
  const { results, state, batches } = plan;
  const landing = new Set(landingOf(plan));
  const expected = new Set([...landing, ...line]);
  const whole = batches.find(
    (batch) =>
      !batch.probeOf &&
      isOn(batch, state.baseTree) &&
      batch.ids.length === expected.size &&
      batch.ids.every((other) => expected.has(other)) &&
      (plan.gated.has(batch.tree) || results.pass(batch.tree)),
  )?.tree;
  const target = plan.land?.gate?.tree ?? state.baseTree;
  const now = { ids: landing, order: queue, from: state.baseTree, to: target };
  // While the line's tree is unknown, no batch is known to stand on it.
  const later = { ids: new Set(line), order: queue, from: whole && target, to: whole ?? '' };
  const foreseen = batches
    .filter(({ ids }) => ids.includes(id) && isLikelyGood(ids.filter((other) => other !== id)))
    .map((batch) => afterLanding(afterLanding(batch, now), later));
  const failures = failuresOf(results, foreseen, id, whole ?? target);
  return { failures, verdict: judge(results, failures, whole ?? target), whole };
}

/** Whether a tree that has passed is being gated again, from this time on. */
function hasWitness({ gated, results, state }: Plan, since: number): boolean {
  return [...gated.keys()].some(
    (key) => results.pass(key) && (results.running(key)?.startedAt ?? state.now) >= since,
  );
}
