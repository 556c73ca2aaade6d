import { isOn } from './batches';
import { build, tipOf } from './chain';
import { failedBatches, latestPasses } from './clearance';
import { landLongestPass, type Plan } from './plan';
import type { Building } from './state';

/**
 * Tells whether one change may land ahead of another that came before it. It may once the earlier one has failed a
 * whole gate without it, and has not passed one since. So no clue decides which of two changes that fail only together is the one to land.
 */
export function readPassing(plan: Plan, queue: readonly string[]) {
  const places = new Map(queue.map((id, index) => [id, index]));
  const failed = failedBatches(plan).flatMap(({ batch, gate }) =>
    batch.probeOf ? [] : { ids: new Set(batch.ids), at: gate.startedAt },
  );
  const passedAt = latestPasses(plan);
  return function mayPass(earlier: string, others: readonly string[]): boolean {
    const place = places.get(earlier) ?? Infinity;
    const since = passedAt.get(earlier) ?? -Infinity;
    const own = failed.flatMap(({ ids, at }) => (at > since && ids.has(earlier) ? ids : []));
    return others.every((id) => (places.get(id) ?? 0) <= place || own.some((ids) => !ids.has(id)));
  };
}

/** Lands the largest batch that passed on the present target, fits in a landing, and may pass those that it leaves out. */
export function* landBestPass(plan: Plan, queue: readonly string[]): Building<void> {
  const { results, state, maxBatch, stacks } = plan;
  const mayPass = readPassing(plan, queue);
  const queued = new Set(queue);
  const passed = plan.batches
    .filter(
      (it) => !it.probeOf && isOn(it, state.baseTree) && results.pass(it.tree) && it.ids.length <= maxBatch,
    )
    .sort((a, b) => b.ids.length - a.ids.length);

  for (const batch of passed) {
    const held = new Set(batch.ids);
    if (!batch.ids.every((id) => queued.has(id))) continue;
    const end = queue.findLastIndex((id) => held.has(id));
    const skipped = queue.slice(0, end).filter((id) => !held.has(id));
    // One that is stacked on a skipped change waits with it.
    const foremost = skipped.filter((id) => stacks.basesOf(id).every((base) => held.has(base)));
    if (!foremost.every((id) => mayPass(id, batch.ids))) continue;
    const chain = yield* build(plan, [...batch.ids]);
    if (tipOf(chain).tree === batch.tree) {
      landLongestPass(plan, chain);
      return;
    }
    // In another order, the same changes can merge to another tree.
    batch.mixed = true;
  }
}
