import { targetAlone } from './chain';
import { failedBatches } from './clearance';
import { readFindings, type Findings } from './findings';
import { keyOf } from './gate-ref';
import type { Probing } from './memory';
import { candidateOf, offer } from './offer';
import { freeSlots, gate, type Plan } from './plan';
import { idleGroups, narrow, openGroups, searchAmong } from './search';
import type { Building, Gate } from './state';

/** Probes that take more of a gate's time than this are not worth it, since they land nothing. */
const LONGEST_SHARE = 0.75;
/** With shorter gates, the times say more about starting a run than about its tests. */
const SHORTEST_TELLING_MS = 10_000;

const durationOf = (run: Gate | undefined) => (run?.finishedAt ?? 0) - (run?.startedAt ?? 0);

/** Whether the failed tests alone tell the tree that failed from the target, and sooner than the gate does. */
function standingOf({ results, state }: Plan, { probeOf, mustFail, mustPass }: Probing) {
  const [bad, good] = [keyOf({ tree: mustFail, probeOf }), keyOf({ tree: mustPass, probeOf })];
  const gateMs = durationOf(state.gates.find(({ id }) => id === probeOf));
  const isSlow =
    gateMs >= SHORTEST_TELLING_MS && durationOf(results.failures(bad)[0]) > LONGEST_SHARE * gateMs;
  if (isSlow) return 'slow';
  if (results.pass(bad) ?? results.failures(good).length > 0) return 'useless';
  return results.pass(good) && results.failures(bad).length > 0 ? 'proven' : 'untried';
}

function endProbing(plan: Plan, { probeOf }: Probing, keepResults: boolean): void {
  plan.memory.probing = undefined;
  plan.memory.probed = [...plan.memory.probed, probeOf];
  if (!keepResults) plan.batches = plan.batches.filter((batch) => batch.probeOf !== probeOf);
}

/** Reads the batches, with the probes that have proved themselves. Begins or ends a search with probes as they require. */
export function* readWithProbes(plan: Plan, queue: readonly string[]): Building<Findings> {
  const { memory, state } = plan;
  const { probing } = memory;
  const standing = probing && standingOf(plan, probing);
  const isOutdated =
    standing === 'untried' && ![state.baseTree, plan.land?.gate?.tree].includes(probing?.mustPass);
  if (standing === 'slow') memory.probesAreSlow = true;
  if (probing && (standing === 'useless' || standing === 'slow')) endProbing(plan, probing, false);
  else if (probing && isOutdated) {
    memory.probing = undefined;
    plan.batches = plan.batches.filter((batch) => batch.probeOf !== probing.probeOf);
  }

  const believed = (probeOf: string) => probeOf !== memory.probing?.probeOf || standing === 'proven';
  const findings = readFindings(plan, queue, believed, false);
  const left = (ids: readonly string[]) => unexplained(plan, queue, findings, ids);
  if (memory.probing) {
    if (left(memory.probing.ids).length > 0) return findings;
    endProbing(plan, memory.probing, standing === 'proven');
  }

  // As many changes as there are slots are told apart by one round of whole gates, whose failures also count.
  const [source] = failedBatches(plan)
    .filter(
      ({ batch, gate: { id, retestable } }) => !batch.probeOf && retestable && !memory.probed.includes(id),
    )
    .filter(({ batch }) => left(batch.ids).length > state.slots)
    .sort((a, b) => b.batch.ids.length - a.batch.ids.length);
  if (!source || memory.probesAreSlow) return readFindings(plan, queue, () => true, true);

  const { tree: mustFail } = yield* candidateOf(plan, queue, source.batch.ids);
  const mustPass = plan.land?.gate?.tree ?? state.baseTree;
  const held = new Set(source.batch.ids);
  const byPrefixes = plan.batches.some(
    (it) => it.probeOf && plan.results.pass(keyOf(it)) && it.ids.some((id) => held.has(id)),
  );
  memory.probing = { probeOf: source.gate.id, ids: [...held], mustFail, mustPass, byPrefixes };
  return findings;
}

/** Those of `ids` that are neither cleared nor suspected, nor stacked on a suspect. */
function unexplained(plan: Plan, queue: readonly string[], findings: Findings, ids: readonly string[]) {
  const among = new Set(ids);
  return plan.stacks
    .supported(queue.filter((id) => !findings.suspects.has(id)))
    .filter((id) => among.has(id) && !findings.cleared.has(id));
}

/** Searches with the failed tests alone. If that cannot go on, whole gates take over. */
export function* planProbes(
  plan: Plan,
  probing: Probing,
  queue: readonly string[],
  findings: Findings,
): Building<void> {
  const { probeOf, mustFail, mustPass } = probing;
  const lacksResult = (tree: string) => !plan.results.hasResult(keyOf({ tree, probeOf }));
  let isPossible = true;
  if (lacksResult(mustFail)) {
    const candidate = yield* candidateOf(plan, queue, probing.ids);
    isPossible = candidate.tree === mustFail;
    if (isPossible) gate(plan, { ...candidate, probeOf });
  }
  if (isPossible && lacksResult(mustPass)) {
    const candidate = plan.land?.gate
      ? yield* candidateOf(plan, queue, [])
      : targetAlone(plan.state.baseTree);
    isPossible = candidate.tree === mustPass;
    if (isPossible) gate(plan, { ...candidate, probeOf });
  }

  if (isPossible) yield* searchWithProbes(plan, probing, queue, findings);
  const isUnderWay = [...plan.gated.values()].some((candidate) => candidate.probeOf === probeOf);
  if (!isPossible || (!isUnderWay && freeSlots(plan) > 0))
    endProbing(plan, probing, standingOf(plan, probing) === 'proven');
}

function* searchWithProbes(
  plan: Plan,
  { probeOf, ids, byPrefixes }: Probing,
  queue: readonly string[],
  findings: Findings,
): Building<void> {
  const left = unexplained(plan, queue, findings, ids);
  const search = { ...searchAmong(queue, left, findings), probeOf };
  if (!byPrefixes) {
    const clues = plan.state.gates.find(({ id }) => id === probeOf)?.suspects ?? [];
    const likely = left.filter((id) => clues.some((clue) => clue.id === id));
    if (likely.length > 0 && likely.length <= search.size) yield* offer(plan, queue, likely, probeOf);
    yield* narrow(plan, search, idleGroups(plan, search));
    yield* openGroups(plan, search);
    return yield* narrow(plan, search);
  }
  const isLeft = new Set(left);
  const company = ids.filter((id) => findings.cleared.has(id));
  const failed = findings.groups
    .map((group) => group.filter((id) => isLeft.has(id)))
    .find(({ length }) => length > 1);
  if (!failed) yield* offer(plan, queue, [...company, ...left], probeOf);
  yield* narrow(plan, { ...search, company, groups: [failed ?? left], unknown: [] });
}
