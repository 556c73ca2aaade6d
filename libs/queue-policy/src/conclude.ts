import { lineupOf, type Candidate } from './chain';
import type { Decision, GateStart, Wait } from './decision';
import { keyOf } from './gate-ref';
import { gate, wakeBy, type Plan } from './plan';
import { remember } from './recall';
import { refTo } from './results';
import type { Change, Gate, GateRef } from './state';

/** How long a result waits for the rest of its round: a share of its own duration, within a limit. */
const GRACE_SHARE = 0.15;
const LONGEST_GRACE_MS = 5000;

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
  const cancel = paused ? [] : running.filter((each) => !plan.gated.has(keyOf(each))).map(refTo);

  const ejected = new Set(eject.map(({ id }) => id));
  const staying = queue.filter(({ id }) => !ejected.has(id));
  const leaving = new Set([...passedAlone, ...(land?.lineup ?? [])]);
  const waiting = staying.flatMap(({ id }): Wait[] => {
    const reason = reasonToWait(plan, id);
    const suspicion = reason === 'retrying' ? plan.suspects.get(id) : undefined;
    return reason && !leaving.has(id) ? [{ id, reason, ...(suspicion && { suspicion }) }] : [];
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
      ...remember(plan, staying, start),
      lastLanding: land?.gate ? { tree: land.gate.tree, ids: land.lineup } : undefined,
      reportedFlakes: results.flakes.map(nameOf),
    },
  };
}

/** Only a target that reports `no_slots` is given a share of the slots that other targets hold. */
function reasonToWait({ waiting, state }: Plan, id: string): Wait['reason'] | undefined {
  const reason = waiting.get(id);
  return state.slots === 0 && (reason === undefined || reason === 'retrying') ? 'no_slots' : reason;
}

/**
 * Gates that began together end moments apart. Acting on the first result alone would spend its
 * slot on a gate that the next result cancels, and would split one landing into several.
 */
function endOfRound({ state, gated, maxBatch }: Plan, running: readonly Gate[]): number {
  if (maxBatch === 1 || running.length > state.slots) return -Infinity;
  const rounds = new Set(running.filter((each) => gated.has(keyOf(each))).map(({ startedAt }) => startedAt));
  return state.gates.reduce((end, { startedAt, finishedAt }) => {
    if (finishedAt === undefined || !rounds.has(startedAt)) return end;
    return Math.max(
      end,
      finishedAt + Math.ceil(Math.min((finishedAt - startedAt) * GRACE_SHARE, LONGEST_GRACE_MS)),
    );
  }, -Infinity);
}

function startOf({ results, state }: Plan, candidate: Candidate): GateStart[] {
  const key = keyOf(candidate);
  if (results.running(key)) return [];
  const run = refTo({ ...candidate, attempt: results.lastAttempt(key) + 1 });
  return [{ ...run, lineup: lineupOf(candidate), startedAt: state.now }];
}

function nameOf({ tree, attempt }: GateRef): string {
  return `${tree}#${attempt}`;
}
