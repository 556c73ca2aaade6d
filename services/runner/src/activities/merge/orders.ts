import { present, type Init } from '@steward/api';
import type { Link } from '@steward/api/internal/git/v1/mirror';
import type { NewLanding, StoreDecisionRequest, Verdict } from '@steward/api/internal/task/v1/queue';
import type { Decision, Ejection, GateRef, Landing } from '@steward/queue-policy';
import type { Advice, Situation } from './consult';

/** Puts the policy's advice, which speaks of trees, in terms of commits and stored gates. */
export async function toOrders(
  situation: Situation,
  { decision, guarded }: Advice,
): Promise<Init<StoreDecisionRequest>> {
  const { state, submissions, gates } = situation;
  const idsOf = (refs: GateRef[], status: string) =>
    refs.flatMap((ref) => gateId(situation, ref, status) ?? []);
  const outdated = state.gates.filter((gate) => gate.status === 'running' && !gates.includes(gate));
  const mayLand = state.now >= (state.landAfter ?? 0);

  return {
    memory: JSON.stringify(decision.memory),
    start: await Promise.all(decision.start.map((gate) => newGate(situation, gate))),
    cancel: [...idsOf(decision.cancel, 'running'), ...outdated.map(({ id }) => id)],
    flaky: idsOf(decision.flakes, 'failed'),
    verdicts: verdictsOf(situation, decision),
    guarded: [...guarded].map(([taskId, reasons]) => ({
      taskId,
      commit: submissions.get(taskId)?.commit,
      reasons,
    })),
    landing: decision.land && mayLand ? await landingOf(situation, decision.land) : undefined,
    order: decision.order,
    waiting: Object.fromEntries(decision.waiting.map(({ id, reason }) => [id, reason])),
    suspicions: Object.fromEntries(
      decision.waiting.flatMap(({ id, suspicion }) => (suspicion ? [[id, suspicion]] : [])),
    ),
    redGateId: decision.targetRed && (gateId(situation, decision.targetRed, 'failed') ?? ''),
  };
}

async function newGate(
  { chains, submissions, base }: Situation,
  { lineup, ...gate }: Decision['start'][number],
) {
  const links = await chains.recall(lineup);
  const { commit, tree } = links.at(-1) ?? base;
  if (tree !== gate.tree) throw new Error(`a lineup built to ${tree}, not ${gate.tree}`);
  const traceparent = submissions.get(lineup.at(-1) ?? '')?.traceparent;
  return {
    ...gate,
    commit,
    baseCommit: base.commit,
    taskIds: lineup,
    linkCommits: links.map((link) => link.commit),
    traceparent,
  };
}

function gateId(
  { gates }: Situation,
  { tree, probeOf, attempt }: GateRef,
  status: string,
): string | undefined {
  return gates.find(
    (it) => it.tree === tree && it.probeOf === probeOf && it.attempt === attempt && it.status === status,
  )?.id;
}

function verdictsOf(situation: Situation, { eject, passedAlone }: Decision): Init<Verdict>[] {
  const on = (taskId: string) => ({
    taskId,
    commit: situation.submissions.get(taskId)?.commit,
    base: situation.base.commit,
  });
  return [
    ...passedAlone.map((id) => ({ ...on(id), status: 'awaiting_approval' })),
    ...eject.map((ejection) => ({
      ...on(ejection.id),
      status: ejection.reason,
      ...(ejection.reason === 'conflict'
        ? conflictVerdict(situation.chains.conflictOf(ejection.id))
        : failureVerdict(situation, ejection)),
    })),
  ];
}

function failureVerdict(situation: Situation, ejection: Ejection & { reason: 'test_failed' }): Init<Verdict> {
  const { gate, failures, basePass, suspicion, testedWith } = ejection;
  return {
    gateId: gateId(situation, gate, 'failed'),
    failedGateIds: failures.flatMap((failure) => gateId(situation, failure, 'failed') ?? []),
    baseGateId: gateId(situation, basePass, 'passed'),
    suspicion,
    testedWith,
  };
}

function conflictVerdict(link: Link | undefined): Init<Verdict> {
  return link?.refusal
    ? { status: 'rejected', refusal: link.refusal, secrets: link.secrets }
    : { conflictFiles: link?.conflictFiles };
}

async function landingOf(situation: Situation, { lineup, gate }: Landing): Promise<Init<NewLanding>> {
  const { project, state, submissions, base, chains, forgeMerges } = situation;
  const links = await chains.recall(lineup);
  if (links.some(({ outcome }) => outcome === 'conflict'))
    throw new Error('a lineup that was to land holds a conflict');
  const { commit: tip, tree } = present(links.at(-1));
  return {
    base: state.unpushed?.base ?? base.commit,
    tip,
    tree,
    // Changes that add nothing to the target itself leave nothing to push.
    keepInMirror: state.unpushed !== undefined || (!project.push && tip !== base.commit),
    changes: links.map(({ taskId, commit }) => ({
      taskId,
      commit: submissions.get(taskId)?.commit,
      candidate: commit,
    })),
    gateId: gate && gateId(situation, gate, 'passed'),
    viaPullRequest: project.land === 'pull-request',
    viaOwnPullRequest:
      forgeMerges && tip !== base.commit && lineup.some((id) => submissions.get(id)?.pullHead),
    needsChecks: project.forgeGate,
  };
}
