import { candidateAt, lastChangeOf } from './chain';
import { afterBad, afterGood } from './history';
import { blame, freeSlots, gate, landLongestPass, settleSkipped, type Plan } from './plan';
import { search } from './search';
import type { Building, Change } from './state';
import { survey, type Scenario, type Survey } from './survey';
import { judge } from './verdict';

/**
 * Plans the chain on a target that is not known to be red: lands what passed, searches up to the
 * first failure, and while slots remain does the same for the chain without the change that failed.
 */
export function* planChain(plan: Plan, queue: readonly Change[], pinned: number): Building<void> {
  const { memory, results } = plan;
  const suspectedBefore = new Set(memory.suspects);
  memory.suspects = [];
  let scenario: Scenario = {
    lineup: queue.map(({ id }) => id),
    depth: pinned,
    from: 0,
    history: memory.history,
  };

  for (;;) {
    const found = yield* survey(plan, scenario);
    const { chain, good, failed } = found;
    // Nothing lands or leaves on the strength of a suspicion: the suspect may yet pass its retry.
    const certain = memory.suspects.length === 0;
    if (failed === undefined) {
      if (certain) settle(plan, found);
      search(plan, found);
      return;
    }

    const parent = candidateAt(chain, failed - 1);
    const suspect = candidateAt(chain, failed);
    const id = lastChangeOf(suspect) ?? '';
    const verdict = judge(results, results.failures(suspect.tree), parent.tree);
    // Blame waits until all that was ahead is really on the target, since a landing can fail.
    if (certain && failed === 1 && verdict.outcome === 'guilty') {
      blame(plan, id, verdict.gate);
      memory.history = afterBad(memory.history);
    } else {
      if (certain) settle(plan, found);
      search(plan, found);
      if (verdict.outcome === 'open') {
        if (verdict.checkParent) gate(plan, parent);
        if (verdict.retry) gate(plan, suspect);
      }
      if (good === failed - 1) plan.waiting.set(id, 'retrying');
      memory.suspects.push(id);
      if (freeSlots(plan) === 0) return;
    }

    scenario = {
      lineup: plan.stacks.supported(scenario.lineup.filter((other) => other !== id)),
      // No gate can be running behind a new suspect, so there is nothing to look for that deep.
      depth: Math.max(suspect.depth, suspectedBefore.has(id) ? scenario.depth : 0) - 1,
      from: failed - 1,
      history: afterBad(afterGood(found.history, failed - 1 - good)),
    };
  }
}

function settle(plan: Plan, { chain }: Survey): void {
  landLongestPass(plan, chain);
  settleSkipped(plan, chain);
}
