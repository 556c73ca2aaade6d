import { present } from '@steward/api';
import type { Project } from '@steward/api/git/v1/project';
import type { ApprovalReason, Link } from '@steward/api/internal/git/v1/mirror';
import type { GateRun, LoadQueueResponse, Submission } from '@steward/api/internal/task/v1/queue';
import * as policy from '@steward/queue-policy';
import type { Chains } from './chains';

/** The git service builds no more at once. Later arrivals wait until they are among this many. */
const LONGEST_CHAIN = 10_000;

export interface Situation {
  project: Project;
  /** Changes that have their own pull requests are merged by the forge, and not pushed. */
  forgeMerges: boolean;
  state: LoadQueueResponse;
  submissions: Map<string, Submission>;
  /** What the chain stands on: the target's tip, or the last commit that waits to be pushed. */
  base: { commit: string; tree: string };
  /** The gates that ran under the present settings. */
  gates: GateRun[];
  chains: Chains;
}

export interface Advice {
  decision: policy.Decision;
  /** The changes that turned out to need an approval, with the reasons. */
  guarded: Map<string, ApprovalReason[]>;
}

/** Asks the policy what to do, building the chains that it wants to see. */
export async function consult(situation: Situation): Promise<Advice> {
  const { chains } = situation;
  const guarded = new Map<string, ApprovalReason[]>();
  // Whether a change needs an approval is read from the very commit that would land.
  function noteGuarded(links: Link[]): boolean {
    const known = guarded.size;
    const built = new Set<string>();
    for (const { taskId, outcome, approvalReasons: reasons } of links) {
      const submission = present(situation.submissions.get(taskId));
      // Without its bases a link has their changes too, and the policy does not use it.
      if (!submission.stackedOn.every((base) => built.has(base))) continue;
      if (outcome === 'built') built.add(taskId);
      if (reasons.length > 0 && !submission.approved && !submission.guarded && !guarded.has(taskId))
        guarded.set(taskId, reasons);
    }
    return guarded.size > known;
  }

  noteGuarded(await chains.build(heldForApproval(situation)));
  let deciding = policy.decide(stateFor(situation, guarded));
  let step = deciding.next();
  while (!step.done) {
    const links = await chains.build(step.value);
    const mustRestart = noteGuarded(links);
    if (mustRestart) deciding = policy.decide(stateFor(situation, guarded));
    step = mustRestart ? deciding.next() : deciding.next(links.map(toPolicyLink));
  }
  return { decision: step.value, guarded };
}

/**
 * A lineup of the stacks that stand on a change which awaits approval. The policy builds none of them, and yet a
 * person should be asked for all of a stack's approvals at once.
 */
function heldForApproval(situation: Situation): string[] {
  const { project, state } = situation;
  if (!project.autoMerge || state.totalSlots === 0 || !state.submissions.some((it) => it.awaitsApproval))
    return [];
  const { changes } = stateFor(situation, new Map());
  const stacks = policy.readStacks(changes);
  return stacks.supported(
    stacks.withBases(changes.flatMap(({ id, stackedOn }) => (stackedOn?.length ? id : []))),
  );
}

function stateFor(
  { project, state, base, gates }: Situation,
  guarded: Map<string, ApprovalReason[]>,
): policy.QueueState {
  const maxBatch = Math.min(project.batch ?? Infinity, state.batchCap ?? Infinity);
  return {
    now: state.now,
    slots: state.slots,
    stopped: state.totalSlots === 0,
    maxBatch: Number.isFinite(maxBatch) ? maxBatch : undefined,
    baseTree: base.tree,
    changes: state.submissions.slice(0, LONGEST_CHAIN).map((submission) => ({
      id: submission.taskId,
      revision: submission.commit,
      priority: submission.priority,
      queuedAt: submission.arrival / 1000,
      stackedOn: submission.stackedOn,
      awaitsApproval: submission.awaitsApproval,
      untrusted: submission.untrusted,
      needsApproval:
        !submission.approved &&
        (!project.autoMerge || submission.sentBack || submission.guarded || guarded.has(submission.taskId)),
    })),
    gates: gates.map(toPolicyGate),
    memory: state.memory === undefined ? undefined : (JSON.parse(state.memory) as policy.PolicyMemory),
  };
}

function toPolicyGate({ status, suspects, ...gate }: GateRun): policy.Gate {
  return {
    ...gate,
    state: status === 'passed' || status === 'failed' ? status : 'running',
    suspects: suspects.flatMap(({ taskId: id, cause: given, path }) => {
      const cause = policy.clueCauses.find((it) => it === given);
      return cause ? { id, cause, path } : [];
    }),
  };
}

function toPolicyLink({ taskId: id, outcome, tree, onTarget }: Link): policy.Link {
  if (outcome === 'built') return { id, outcome, tree };
  return { id, outcome: outcome === 'empty' ? 'empty' : 'conflict', onTarget };
}
