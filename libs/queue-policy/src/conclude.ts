import { lastChangeOf, lineupOf, type Candidate } from './chain';
import type { Decision, GateStart, Wait } from './decision';
import { submission, type PolicyMemory } from './memory';
import { gate, wakeBy, type Plan } from './plan';
import { refTo } from './results';
import type { Change, Gate, GateRef } from './state';

/** How long a result waits for the rest of its round: a share of its own duration, within a limit. */
const GRACE_SHARE = 0.15;
const LONGEST_GRACE_MS = 5000;
const MOST_COMPANY = 20;

/** Turns a plan into what must be done to the running gates, and what to remember. */
export function conclude(plan: Plan, queue: readonly Change[]): Decision {
  const { state, results, memory, eject, passedAlone } = plan;
  for (const candidate of plan.longShots) gate(plan, candidate);

  const running = state.gates.filter((each) => each.state === 'running');
  const pausedUntil = endOfRound(plan, running);
  const paused = pausedUntil > state.now;
  if (paused) wakeBy(plan, pausedUntil);
  const land = paused ? undefined : plan.land;
  const start = paused ? [] : [...plan.gated.values()].flatMap((candidate) => startOf(plan, candidate));
  const cancel = paused ? [] : running.filter(({ tree }) => !plan.gated.has(tree)).map(refTo);

  const ejected = new Set(eject.map(({ id }) => id));
  const staying = queue.filter(({ id }) => !ejected.has(id));
  const leaving = new Set([...passedAlone, ...(land?.lineup ?? [])]);
  const waiting = staying.flatMap(({ id }): Wait[] => {
    const reason = plan.waiting.get(id) ?? (state.slots === 0 ? 'no_slots' : undefined);
    return reason && !leaving.has(id) ? [{ id, reason }] : [];
  });
  const reported = new Set(memory.reportedFlakes);

  return {
    land,
    start,
    cancel,
    eject,
    passedAlone,
    flakes: results.flakes.filter((flake) => !reported.has(nameOf(flake))).map(refTo),
    targetRed: memory.red?.gate,
    order: staying.map(({ id }) => id),
    waiting,
    wakeAt: plan.wakeAt,
    memory: {
      ...memory,
      ...(paused ? { suspects: state.memory?.suspects ?? [] } : { pinned: underTest(plan, staying) }),
      ...(land?.gate &&
        land.gate.tree !== state.baseTree && { landing: { tree: land.gate.tree, size: land.lineup.length } }),
      company: company(plan, staying, start),
      reportedFlakes: results.flakes.map(nameOf),
    },
  };
}

/**
 * Gates that began together end moments apart. Acting on the first result alone would spend its
 * slot on a gate that the next result cancels, and would split one landing into several.
 */
function endOfRound({ state, gated, maxBatch }: Plan, running: readonly Gate[]): number {
  if (maxBatch === 1 || running.length > state.slots) return -Infinity;
  const rounds = new Set(running.filter(({ tree }) => gated.has(tree)).map(({ startedAt }) => startedAt));
  return state.gates.reduce((end, { startedAt, finishedAt }) => {
    if (finishedAt === undefined || !rounds.has(startedAt)) return end;
    return Math.max(
      end,
      finishedAt + Math.ceil(Math.min((finishedAt - startedAt) * GRACE_SHARE, LONGEST_GRACE_MS)),
    );
  }, -Infinity);
}

function startOf({ results, state }: Plan, candidate: Candidate): GateStart[] {
  const { tree } = candidate;
  if (results.running(tree)) return [];
  return [
    { tree, attempt: results.lastAttempt(tree) + 1, lineup: lineupOf(candidate), startedAt: state.now },
  ];
}

function underTest({ gated, reliedOn, waiting }: Plan, queue: readonly Change[]): string[] {
  const ends = new Set([...gated.values(), ...reliedOn].map(lastChangeOf));
  const chain = queue.filter(({ needsApproval }) => !needsApproval);
  return chain
    .slice(0, chain.findLastIndex(({ id }) => ends.has(id)) + 1)
    .filter(({ id }) => waiting.get(id) !== 'stacked')
    .map(submission);
}

function company(
  { memory, results }: Plan,
  queue: readonly Change[],
  start: readonly GateStart[],
): PolicyMemory['company'] {
  const queued = new Set(queue.map(({ id }) => id));
  const kept = memory.company.filter(({ id, tree }) => queued.has(id) && results.lastAttempt(tree) > 0);
  const added = start.flatMap(({ tree, attempt, lineup }) => {
    const id = lineup.at(-1);
    const ahead = lineup.slice(-MOST_COMPANY - 1, -1);
    return id !== undefined && attempt === 1 && ahead.length > 0 ? [{ id, tree, ahead }] : [];
  });
  return [...kept, ...added];
}

function nameOf({ tree, attempt }: GateRef): string {
  return `${tree}#${attempt}`;
}
