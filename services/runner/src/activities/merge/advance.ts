import { setTimeout as sleep } from 'node:timers/promises';
import { isRefusal, NotFoundError, present } from '@steward/api';
import type { LoadQueueResponse } from '@steward/api/internal/task/v1/queue';
import { approvalRulesOf } from '@steward/service';
import { messageOf } from '../../host';
import { freshGates } from '../gate/fresh';
import { chainsOn } from './chains';
import { consult } from './consult';
import { AT_ONCE, ORIGIN, type Driver, type Pause } from './driver';
import { dropLeftovers, holdOn, land } from './land';
import { toOrders } from './orders';

/** Events wake a queue. This only bounds the cost of one that is missed. */
const BACKSTOP_MS = 30_000;
const MAX_STEPS = 20;
const STRAGGLER_MS = 200;
const LOOK_AGAIN_MS = 30;
/** A round of gates takes about this long to start, which a landing or another step would drag out. */
const HEAD_START_MS = 300;

/** Takes steps until the queue has to wait for something. */
export async function advanceQueue(driver: Driver): Promise<Pause> {
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    try {
      const pause = await step(driver);
      if (pause !== AT_ONCE) return pause;
    } catch (error) {
      if (isRefusal(error, 'queue_changed')) continue;
      await driver.peers.queues.reportFault({ queue: driver.queue, detail: messageOf(error) });
      throw error;
    }
  }
  return AT_ONCE;
}

async function step(driver: Driver): Promise<Pause> {
  const { peers, queue } = driver;
  const tip = await peers.mirror.resolveTarget(queue).catch((error: unknown) => {
    if (error instanceof NotFoundError) return error;
    throw error;
  });
  if (tip instanceof NotFoundError) return stepWithoutTarget(driver, tip);
  const { gateDigest, forgeSquashes } = tip;
  const project = present(tip.project);
  const viaPullRequest = project.land === 'pull-request';
  const approvalRules = approvalRulesOf(project);
  const state = await peers.queues.loadQueue({ queue, gateDigest, approvalRules, tip: tip.commit });
  const { version, unpushed, totalSlots } = state;

  // A step that died may have stored these and not started them, or their workflows may have been terminated.
  await driver.runGates(state.gates.filter(({ status }) => status === 'running'));
  if (await dropLeftovers(driver, state, viaPullRequest)) return AT_ONCE;
  if (state.landing) return land(driver, state.landing, state, tip);
  const isPushDue = !holdOn(state) && (project.push || unpushed?.requested);
  if (unpushed && (unpushed.base !== tip.commit || viaPullRequest || isPushDue)) {
    await peers.queues.releaseUnpushed(
      { queue, version, base: viaPullRequest ? undefined : tip.commit },
      ORIGIN,
    );
    return AT_ONCE;
  }
  if (state.paused) return null;
  const stragglersMs = waitForStragglers(state);
  if (stragglersMs > 0) {
    // A wake-up through Temporal would take longer than they do.
    await sleep(Math.min(stragglersMs, LOOK_AGAIN_MS));
    return AT_ONCE;
  }

  const base = unpushed ? { commit: unpushed.tip, tree: unpushed.tree } : tip;
  const submissions = new Map(state.submissions.map((it) => [it.taskId, it]));
  // The forge moves the target once for each pull request that it merges, so each must be a landing of its own.
  const forgeMerges = state.submissions.some((it) => it.pullHead && (viaPullRequest || !it.byPush));
  const on = { projectId: project.id, base: base.commit, squash: forgeSquashes };
  const situation = {
    project: forgeSquashes || forgeMerges ? { ...project, batch: 1 } : project,
    forgeMerges,
    state,
    submissions,
    base,
    gates: state.gates.filter((gate) => gate.gateDigest === gateDigest),
    chains: chainsOn(peers, on, submissions, forgeMerges),
  };
  const advice = await consult(situation);
  const orders = {
    ...(await toOrders(situation, advice)),
    queue,
    version,
    gateDigest,
    approvalRules,
    totalSlots,
  };
  // This overlaps the decision's write and Temporal's steps.
  driver.prefetch(orders.start?.flatMap(({ commit }) => commit ?? []) ?? []);
  const { started, landing } = await peers.queues.storeDecision(orders, orders.landing && ORIGIN);
  for (const { id } of started) freshGates.set(id, true);

  // The gates go first: the next round waits for them, and not for the landing.
  await driver.runGates(started);
  if (started.length > 1) await sleep(HEAD_START_MS);
  if (landing) return land(driver, landing, state, tip);
  return orders.verdicts?.length ? AT_ONCE : pauseAfter(state, advice.decision.wakeAt);
}

/** Changes wait for a deleted target to come back. Once they are withdrawn, the queue can come to rest. */
async function stepWithoutTarget(driver: Driver, missing: NotFoundError): Promise<Pause> {
  const { peers, queue } = driver;
  const state = await peers.queues.loadQueue({ queue });
  const { version, landing, submissions, gates } = state;
  if (await dropLeftovers(driver, state, landing?.proposal !== undefined)) return AT_ONCE;
  if (landing) return land(driver, landing, state);
  if (submissions.length > 0) throw missing;
  // A removed project's queue must not be made again.
  if (version > 0 || gates.length > 0)
    await peers.queues.storeDecision({ queue, version, cancel: gates.map(({ id }) => id) });
  return null;
}

/** Gates that began together often end together. The policy would wait for them, but only after building chains in vain. */
function waitForStragglers({ gates, now }: LoadQueueResponse): number {
  const rounds = new Set(gates.flatMap(({ status, startedAt }) => (status === 'running' ? startedAt : [])));
  const ends = gates.flatMap(({ startedAt, finishedAt = 0 }) =>
    rounds.has(startedAt) && finishedAt <= now ? finishedAt : [],
  );
  return Math.max(...ends) + STRAGGLER_MS - now;
}

function pauseAfter({ now, submissions, retryAt, landAfter }: LoadQueueResponse, wakeAt?: number): Pause {
  const waits = [wakeAt, retryAt, landAfter && landAfter > now ? landAfter : undefined].flatMap((time) =>
    time === undefined ? [] : Math.max(1, time - now),
  );
  return submissions.length + waits.length > 0 ? Math.min(BACKSTOP_MS, ...waits) : null;
}
