import { isOn } from './batches';
import { build, builtIn, targetAlone, type Chain } from './chain';
import { failedBatches } from './clearance';
import { readFindings, type Findings } from './findings';
import { keyOf } from './gate-ref';
import { planLine } from './line';
import { isFromClue } from './memory';
import { candidateOf, track } from './offer';
import { landBestPass } from './passing';
import { groupSize } from './placement';
import { freeSlots, gate, settleSkipped, wakeBy, type Plan } from './plan';
import { planProbes, readWithProbes } from './probes';
import { withinReach } from './reach';
import { STRETCH } from './search';
import type { Building } from './state';
import { blameHead } from './suspects';

/** Plans the queue on a target that is not known to be red: lands, blames, and then spends the slots. */
export function* planChain(plan: Plan, all: readonly string[]): Building<void> {
  const chain = yield* build(plan, all.slice(0, depthOf(plan, all)));
  adoptResults(plan, chain);
  // A change that conflicts with one ahead of it, or repeats one, waits for that one's verdict.
  const built = chain.links.flatMap((link) => (link.outcome === 'built' ? link.id : []));
  yield* landBestPass(plan, built);
  settleSkipped(plan, chain);
  const queue = blameHead(plan, chain, built);

  const findings = yield* readWithProbes(plan, queue);
  for (const [id, suspicion] of plan.suspects)
    if (isFromClue(suspicion) && !findings.suspects.has(id)) plan.memory.falseLeads++;
  plan.suspects = new Map([...findings.suspects].filter(([id]) => queue.includes(id)));
  for (const id of plan.suspects.keys()) plan.waiting.set(id, 'retrying');

  yield* keepUseful(plan, queue, findings);
  const { probing } = plan.memory;
  if (probing) yield* planProbes(plan, probing, queue, findings);
  if (plan.memory.probing) return;

  const { baseTree } = plan.state;
  // The target may be what fails, and a failure counts against a change only on a target that passed.
  if (!plan.land?.gate && !plan.results.pass(baseTree) && failedBatches(plan).length > 0)
    gate(plan, targetAlone(baseTree));
  yield* planLine(plan, withinReach(plan, queue, findings), findings);
  yield* keepMoving(plan, queue);
}

/** Whatever the search has come to believe, the head of the queue can always be judged by itself. */
function* keepMoving(plan: Plan, queue: readonly string[]): Building<void> {
  const { results, state } = plan;
  const [head] = queue;
  const isIdle = freeSlots(plan) === state.slots && !plan.land && plan.eject.length === 0 && !plan.wakeAt;
  if (!isIdle || head === undefined) return;
  const candidate = yield* candidateOf(plan, queue, [head]);
  const { batch } = track(plan, candidate);
  if (results.pass(candidate.tree)) {
    wakeBy(plan, state.now + 1);
    return;
  }
  batch.trialOf = head;
  const since = results.failures(candidate.tree)[0]?.startedAt;
  if (since !== undefined && !results.anyPassBetween(since, Infinity))
    gate(plan, targetAlone(state.baseTree));
  gate(plan, candidate);
}

/** How much of the queue to look at: what is under test, and what the next round could reach. */
function depthOf(plan: Plan, all: readonly string[]): number {
  const { calm, rate, cleared, suspects } = readFindings(plan, all, () => false, false);
  const slots = Math.max(1, plan.state.slots);
  const usual = slots * groupSize(rate);
  const reach = Math.min(calm || all.length <= usual * STRETCH ? Infinity : usual, slots * plan.maxBatch);
  const inUse = new Set([...plan.batches.flatMap(({ ids }) => ids), ...suspects.keys()]);
  const unknown = all.flatMap((id, index) => (cleared.has(id) || suspects.has(id) ? [] : index));
  return Math.max(unknown[reach] ?? all.length, all.findLastIndex((id) => inUse.has(id)) + 1);
}

/** A prefix may have been gated before the memory began, or while its change awaited approval. */
function adoptResults(plan: Plan, { candidates }: Chain): void {
  for (const candidate of candidates.slice(1))
    if (plan.results.lastAttempt(candidate.tree) > 0 && builtIn(candidate).length > 0) track(plan, candidate);
}

/** Keeps the runs that can still tell something, and repeats those that may have flaked. */
function* keepUseful(plan: Plan, queue: readonly string[], findings: Findings): Building<void> {
  const { results, state, memory } = plan;
  const { groups, cleared, retries } = findings;
  for (const batch of plan.batches.filter((it) => results.running(keyOf(it)))) {
    const { tree, probeOf, ids, trialOf } = batch;
    if (probeOf && probeOf !== memory.probing?.probeOf) continue;
    const held = new Set(ids);
    const isDoomed =
      ids.some((id) => plan.suspects.has(id) && id !== trialOf) ||
      groups.some((group) => group.every((id) => held.has(id)));
    const isSpent = !isOn(batch, state.baseTree) && ids.every((id) => cleared.has(id));
    const running = { tree, probeOf, links: [], depth: 0 };
    if (isDoomed || isSpent) plan.longShots.push(running);
    else gate(plan, running);
  }
  // A tree that has passed is only gated again as the witness for a suspect's failures.
  for (const { tree, probeOf, state: now } of plan.suspects.size > 0 ? state.gates : [])
    if (now === 'running' && !probeOf && results.pass(tree)) gate(plan, { tree, links: [], depth: 0 });
  for (const { ids, tree } of retries) {
    if (freeSlots(plan) === 0 || ids.some((id) => plan.suspects.has(id))) continue;
    const candidate = yield* candidateOf(plan, queue, ids);
    track(plan, candidate);
    // On top of a landing it is another tree, whose own result stands.
    if (candidate.tree === tree || !results.hasResult(candidate.tree)) gate(plan, candidate);
  }
}
