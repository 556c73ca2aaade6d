import { approvalShare, planApprovals } from './approvals';
import { targetAlone } from './chain';
import { conclude } from './conclude';
import type { Decision } from './decision';
import { NO_MEMORY } from './memory';
import { inQueueOrder } from './order';
import { gate, keepIfRunning, landable, type Plan } from './plan';
import { recall } from './recall';
import { planRepair, watchTarget } from './red-target';
import { planChain } from './speculation';
import { readStacks } from './stacks';
import type { Building, Change, QueueState } from './state';
import { withinTrust } from './trust';

/**
 * What the queue should do now. Answer each lineup that it yields with one link per id. Store the
 * decision in one write, act on it, and call again until it ejects, passes and
 * lands nothing. Changes that tie on priority and arrival keep the order in which they are given.
 */
export function* decide(given: QueueState): Building<Decision> {
  const state = withinTrust(given, () => !!watchTarget(given, { ...NO_MEMORY, ...given.memory }).red);
  const plan = newPlan(state);
  const { memory, results } = plan;
  const contenders = state.changes.filter(({ awaitsApproval }) => !awaitsApproval);
  const queue = inQueueOrder(contenders, memory.pinned, plan.stacks);
  if (state.stopped) return conclude(plan, queue);

  if (queue.length > 0) {
    const target = targetAlone(state.baseTree);
    keepIfRunning(plan, target);
    if (!memory.red && results.failures(target.tree).length > 0) gate(plan, target);
  }
  if (memory.red) yield* planRepair(plan, memory.red, queue);
  else yield* planQueue(plan, queue);

  return conclude(plan, queue);
}

function* planQueue(plan: Plan, queue: readonly Change[]): Building<void> {
  const approvals = yield* planApprovals(
    plan,
    queue.filter(({ needsApproval }) => needsApproval),
  );
  for (const candidate of approvals.slice(0, approvalShare(plan))) gate(plan, candidate);

  yield* planChain(
    plan,
    landable(plan, queue).map(({ id }) => id),
  );

  for (const candidate of approvals) gate(plan, candidate);

  const started = [...plan.gated.keys()].find((key) => !plan.results.running(key));
  if (started) plan.memory.approvalWentLast = approvals.some(({ tree }) => tree === started);
}

function newPlan(state: QueueState): Plan {
  const { slots, maxBatch = Infinity } = state;
  if (!Number.isInteger(slots) || slots < 0) {
    throw new RangeError(`slots must be a whole number, 0 or more, not ${slots}`);
  }
  if (state.maxBatch !== undefined && (!Number.isInteger(maxBatch) || maxBatch < 1)) {
    throw new RangeError(
      `maxBatch must be a whole number, 1 or more, not ${maxBatch}. Leave it out for no cap`,
    );
  }
  return {
    state,
    maxBatch,
    ...recall(state),
    stacks: readStacks(state.changes),
    built: new Map(),
    gated: new Map(),
    longShots: [],
    eject: [],
    passedAlone: [],
    waiting: new Map(),
  };
}
