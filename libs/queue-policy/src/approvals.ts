import { buildAlone, type Candidate } from './chain';
import { submission, type Trial } from './memory';
import { blame, gate, type Plan } from './plan';
import type { Building, Change } from './state';
import { judge, type Failure } from './verdict';

/**
 * Judges the changes that need approval, each on the target with only those beneath it, and returns the
 * gates that they want next. Results from before the target moved still count, or a busy queue would
 * starve them; an approved change is gated again in the chain anyway.
 */
export function* planApprovals(plan: Plan, changes: readonly Change[]): Building<Candidate[]> {
  const { memory, results, state } = plan;
  const earlier = memory.trials.filter(({ tree }) => results.lastAttempt(tree) > 0);
  const wanted: Candidate[] = [];
  memory.trials = [];

  for (const change of changes) {
    const { id } = change;
    const key = submission(change);
    const trials = earlier.filter((trial) => trial.change === key);
    if (trials.length === 0 && wanted.length > state.slots) continue;

    const running = trials.find(({ tree }) => results.running(tree));
    if (running) gate(plan, { tree: running.tree, links: [], depth: 0 });

    const { parent, candidate: alone, conflicts, isEmpty } = yield* buildAlone(plan, id);
    if (alone && parent && !trials.some(({ tree }) => tree === alone.tree)) {
      trials.push({ change: key, tree: alone.tree, baseTree: parent.tree });
    }
    memory.trials.push(...trials);

    if (conflicts) {
      plan.eject.push({ id, reason: 'conflict' });
    } else if (isEmpty || (alone && trials.some(({ tree }) => results.pass(tree)))) {
      plan.passedAlone.push(id);
    } else if (!alone || !parent || (parent.depth > 0 && results.failures(parent.tree).length > 1)) {
      plan.waiting.set(id, 'stacked');
    } else {
      const verdict = judge(results, fairFailures(plan, trials, alone), parent.tree);
      if (verdict.outcome === 'guilty') {
        blame(plan, id, verdict);
      } else {
        if (verdict.checkParent) wanted.push(parent);
        if (verdict.retry && !running) wanted.push(alone);
      }
    }
  }
  return wanted;
}

function fairFailures({ results }: Plan, trials: readonly Trial[], current: Candidate): Failure[] {
  return trials
    .filter(({ tree, baseTree }) => tree === current.tree || results.pass(baseTree))
    .flatMap(({ tree, baseTree }) => results.failures(tree).map((gate) => ({ gate, aloneOn: baseTree })));
}

/** How many new gates go to approvals before the chain is served: up to half the slots, and only idle ones. */
export function approvalShare({ state, memory, results }: Plan): number {
  const idle = state.slots - state.gates.filter((gate) => gate.state === 'running').length;
  const inUse = memory.trials.filter(({ tree }) => results.running(tree)).length;
  const half = state.slots === 1 && !memory.approvalWentLast ? 1 : Math.floor(state.slots / 2);
  return Math.max(0, Math.min(idle, half - inUse));
}
