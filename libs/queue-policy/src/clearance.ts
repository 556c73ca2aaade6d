import { isOn } from './batches';
import { keyOf } from './gate-ref';
import type { Batch } from './memory';
import type { Plan } from './plan';
import type { Gate } from './state';

/** A change that has failed in so many successive rounds since its pass is no longer taken for good. */
const MOST_FAILED_ROUNDS = 3;

export interface Failed {
  batch: Batch;
  gate: Gate;
}

export function failedBatches({ batches, results }: Plan): Failed[] {
  return batches.flatMap((batch) =>
    results
      .failures(keyOf(batch))
      .slice(-1)
      .map((gate) => ({ batch, gate })),
  );
}

/** When each change's latest whole gate that passed began. */
export function latestPasses({ batches, results }: Plan): Map<string, number> {
  const passedAt = new Map<string, number>();
  for (const { tree, probeOf, ids } of batches) {
    const at = probeOf ? undefined : results.pass(tree)?.startedAt;
    if (at !== undefined) for (const id of ids) passedAt.set(id, Math.max(at, passedAt.get(id) ?? at));
  }
  return passedAt;
}

/** Changes that have all passed, and yet fail twice together, may clash with one that has landed since they passed. */
export function dropRefuted(plan: Plan, failed: readonly Failed[]): void {
  const { results, state } = plan;
  const passed = latestPasses(plan);
  const refuted = new Set(
    failed.flatMap(({ batch }) =>
      results.failures(batch.tree).length > 1 && batch.ids.every((id) => passed.has(id)) ? batch.ids : [],
    ),
  );
  const isOldPass = (batch: Batch) =>
    !batch.probeOf && results.pass(batch.tree) && !isOn(batch, state.baseTree);
  plan.batches = plan.batches.filter(
    (batch) => !isOldPass(batch) || !batch.ids.some((id) => refuted.has(id)),
  );
}

/**
 * The changes that these batches show to be good. A probe speaks only for its own tests, so its pass is void once its
 * changes fail a whole gate that held no suspect.
 */
export function clearedBy(plan: Plan, batches: readonly Batch[], failed: readonly Failed[]): Set<string> {
  const surprises = failed.filter(({ batch }) => !batch.probeOf && !batch.trialOf);
  const cleared = new Set(
    batches.flatMap((batch) => {
      const pass = plan.results.pass(keyOf(batch));
      if (!pass?.probeOf) return pass ? batch.ids : [];
      const later = surprises.filter(({ gate }) => gate.startedAt > pass.startedAt);
      const doubted = new Set(later.flatMap((failure) => failure.batch.ids));
      return batch.ids.filter((id) => !doubted.has(id));
    }),
  );
  for (const id of failingSincePass(plan, surprises)) cleared.delete(id);
  return cleared;
}

/**
 * Cleared changes join every run. If one clashes with another, or with one that has landed since it passed, all those
 * runs fail, and the search suspects one innocent change after another.
 */
function failingSincePass(plan: Plan, failed: readonly Failed[]): string[] {
  const streaks = new Map([...latestPasses(plan)].map(([id, at]) => [id, { rounds: 0, nextFrom: at + 1 }]));
  for (const { batch, gate } of failed.toSorted((a, b) => a.gate.startedAt - b.gate.startedAt)) {
    for (const id of batch.ids) {
      const streak = streaks.get(id);
      if (streak && gate.startedAt >= streak.nextFrom)
        streaks.set(id, { rounds: streak.rounds + 1, nextFrom: gate.finishedAt ?? Infinity });
    }
  }
  return [...streaks].flatMap(([id, { rounds }]) => (rounds >= MOST_FAILED_ROUNDS ? id : []));
}
