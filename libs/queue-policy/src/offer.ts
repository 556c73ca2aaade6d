import { isOn } from './batches';
import { build, builtIn, tipOf, type Candidate } from './chain';
import { keyOf } from './gate-ref';
import type { Batch } from './memory';
import { freeSlots, gate, landingOf, wakeBy, type Plan } from './plan';
import type { Building } from './state';

/** The batch for a candidate on the present target, and whether it is new to the plan. */
export function track(plan: Plan, candidate: Candidate): { batch: Batch; isNew: boolean } {
  const { baseTree: base } = plan.state;
  const { tree, probeOf } = candidate;
  const key = keyOf(candidate);
  const ids = builtIn(candidate);
  // Changes that undo each other make one tree the tree of several batches.
  const known = plan.batches.find(
    (it) => keyOf(it) === key && isOn(it, base) && it.ids.length === ids.length,
  );
  if (known) return { batch: known, isNew: false };
  const batch = { tree, probeOf, base, ids, landed: [] };
  if (ids.length > 0)
    plan.batches = [...plan.batches.filter((it) => keyOf(it) !== key || isOn(it, base)), batch];
  return { batch, isNew: ids.length > 0 };
}

/** These changes in the queue's order, on top of what lands now, so that they can land after it. */
export function* candidateOf(
  plan: Plan,
  queue: readonly string[],
  ids: Iterable<string>,
): Building<Candidate> {
  const wanted = new Set(ids);
  const lineup = [...landingOf(plan), ...queue.filter((id) => wanted.has(id))];
  return tipOf(yield* build(plan, plan.stacks.withBases(lineup)));
}

/** Gates these changes if a slot is free and their tree has no result yet. */
export function* offer(
  plan: Plan,
  queue: readonly string[],
  ids: Iterable<string>,
  probeOf?: string,
): Building<void> {
  if (freeSlots(plan) === 0) return;
  const candidate = { ...(yield* candidateOf(plan, queue, ids)), probeOf };
  const { results, state } = plan;
  const key = keyOf(candidate);
  const { isNew } = track(plan, candidate);
  if (!results.hasResult(key)) gate(plan, candidate);
  // It was gated for another queue, or before the memory began. The next decision starts from that result.
  else if (isNew) wakeBy(plan, state.now + 1);
}
