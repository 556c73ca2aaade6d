import { builtIn, lineupOf, type BuiltChains, type Candidate, type Chain } from './chain';
import type { Ejection, Landing, Wait } from './decision';
import { keyOf } from './gate-ref';
import type { Batch, PolicyMemory, Suspicion } from './memory';
import { refTo, type Results } from './results';
import type { Stacks } from './stacks';
import type { Change, QueueState } from './state';
import type { Guilt } from './verdict';

/** A decision in the making. Planners add to it in order of importance, until the slots run out. */
export interface Plan {
  readonly state: QueueState;
  readonly maxBatch: number;
  readonly results: Results;
  readonly stacks: Stacks;
  readonly built: BuiltChains;
  readonly memory: PolicyMemory;
  batches: Batch[];
  /** By change. */
  suspects: Map<string, Suspicion>;
  /** What gets a slot, whether it runs already or not, by the key of its results. */
  readonly gated: Map<string, Candidate>;
  /** Running gates that will probably fail. They go on unless their slots are needed. */
  readonly longShots: Candidate[];
  readonly eject: Ejection[];
  readonly passedAlone: string[];
  readonly waiting: Map<string, Wait['reason']>;
  land?: Landing;
  wakeAt?: number;
}

export function freeSlots(plan: Plan): number {
  return plan.state.slots - plan.gated.size;
}

/** Gives the candidate a slot, if one is left. */
export function gate(plan: Plan, candidate: Candidate): void {
  const key = keyOf(candidate);
  if (freeSlots(plan) > 0 && !plan.gated.has(key)) plan.gated.set(key, candidate);
}

export function keepIfRunning(plan: Plan, candidate: Candidate): void {
  if (plan.results.running(keyOf(candidate))) gate(plan, candidate);
}

/** The changes by which this decision moves the target. */
export function landingOf({ land }: Plan): string[] {
  return land?.gate ? land.lineup : [];
}

export function wakeBy(plan: Plan, time: number): void {
  plan.wakeAt = Math.min(plan.wakeAt ?? Infinity, time);
}

/** The changes that may join the chain: neither they nor any beneath them are missing or need approval. */
export function landable(plan: Plan, queue: readonly Change[]): Change[] {
  const approved = queue.filter(({ needsApproval }) => !needsApproval);
  const supported = new Set(plan.stacks.supported(approved.map(({ id }) => id)));
  for (const { id } of approved) if (!supported.has(id)) plan.waiting.set(id, 'stacked');
  return approved.filter(({ id }) => supported.has(id));
}

export function blame(plan: Plan, id: string, guilt: Guilt, testedWith: string[] = []): void {
  plan.eject.push({
    id,
    reason: 'test_failed',
    gate: refTo(guilt.gate),
    failures: guilt.failures.map(refTo),
    basePass: refTo(guilt.basePass),
    suspicion: plan.suspects.get(id),
    testedWith,
  });
}

/** Lands the longest prefix that passed and fits in a batch. No other code lands a tree. */
export function landLongestPass(plan: Plan, { candidates }: Chain): void {
  const { maxBatch, results } = plan;
  const candidate = candidates.slice(1, maxBatch + 1).findLast(({ tree }) => results.pass(tree));
  const pass = candidate && results.pass(candidate.tree);
  if (!pass || plan.land) return;
  const lineup = lineupOf(candidate);
  // Empty changes that would overfill the batch follow in a landing of their own.
  plan.land = { lineup: lineup.length <= maxBatch ? lineup : builtIn(candidate), gate: refTo(pass) };
}

/** Settles the changes that need no gate. The chain must leave out no change that could still land. */
export function settleSkipped(plan: Plan, { links }: Chain): void {
  const empty: string[] = [];
  for (const link of links) {
    if (link.outcome === 'empty' && link.onTarget) empty.push(link.id);
    if (link.outcome === 'stacked') plan.waiting.set(link.id, 'stacked');
    if (link.outcome !== 'conflict') continue;
    if (link.onTarget) plan.eject.push({ id: link.id, reason: 'conflict' });
    else plan.waiting.set(link.id, 'conflicts_ahead');
  }
  if (empty.length > 0) plan.land ??= { lineup: empty.slice(0, plan.maxBatch) };
}
