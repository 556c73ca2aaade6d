import { setTimeout as sleep } from 'node:timers/promises';
import { isRefusal, NotFoundError, present } from '@steward/api';
import type { Project } from '@steward/api/git/v1/project';
import type { GateRun, Landing, LoadQueueResponse, QueueName } from '@steward/api/internal/task/v1/queue';
import type { Logger, Peers } from '@steward/service';
import { chainsOn } from './chains';
import { consult } from './consult';
import { land } from './land';
import { toOrders } from './orders';
import { dropLeftovers, followPullRequest, type Hold } from './pull-request';

export interface Driver {
  peers: Peers;
  getProject: (id: string) => Promise<Project>;
  log: Logger;
  /** Makes sure that these gates' workflows have been started. */
  runGates(queue: QueueName, gates: GateRun[]): Promise<void>;
}

/** How soon to look again, in milliseconds, or null if there is nothing to wait for. */
type Pause = number | null;

const AT_ONCE = 0;
/** Events wake a queue. This only bounds the cost of one that is missed. */
const BACKSTOP_MS = 30_000;
const MAX_STEPS = 20;
const STRAGGLER_MS = 200;
const STRAGGLER_POLL_MS = 30;

/** Takes steps until the queue has to wait for something. */
export async function advanceQueue(driver: Driver, queue: QueueName): Promise<Pause> {
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    try {
      const pause = await step(driver, queue);
      if (pause !== AT_ONCE) return pause;
    } catch (error) {
      if (isRefusal(error, 'queue_changed')) continue;
      const detail = error instanceof Error ? error.message : String(error);
      await driver.peers.queues.reportFault({ queue, detail });
      throw error;
    }
  }
  return AT_ONCE;
}

async function step(driver: Driver, queue: QueueName): Promise<Pause> {
  const { peers } = driver;
  const [project, tip] = await Promise.all([
    driver.getProject(queue.projectId),
    peers.mirror.resolveTarget(queue).catch((error: unknown) => {
      if (error instanceof NotFoundError) return error;
      throw error;
    }),
  ]);
  if (tip instanceof NotFoundError) return stepWithoutTarget(driver, project, queue, tip);
  const { gateDigest, viaPullRequest, needsChecks, forgeSquashes } = tip;
  const load = () =>
    peers.queues.loadQueue({
      queue,
      gateDigest,
      tip: tip.commit,
    });
  let state = await load();
  while (hasStragglers(state)) state = await sleep(STRAGGLER_POLL_MS).then(load);
  const { version, unpushed, totalSlots } = state;

  // A step that died may have stored these and not started them.
  await driver.runGates(
    queue,
    state.gates.filter(({ status }) => status === 'running'),
  );
  if (await dropLeftovers(driver, project, queue, state)) return AT_ONCE;
  const carryOut = (landing: Landing) =>
    landSomehow(driver, project, queue, landing, { hold: holdOn(state), tip });
  if (state.landing) return carryOut(state.landing);
  if (unpushed && (unpushed.base !== tip.commit || viaPullRequest || shouldPush(project, state))) {
    await peers.queues.releaseUnpushed({ queue, version, base: viaPullRequest ? undefined : tip.commit });
    return AT_ONCE;
  }
  if (state.paused) return null;

  const base = unpushed ? { commit: unpushed.tip, tree: unpushed.tree } : tip;
  const submissions = new Map(state.submissions.map((it) => [it.taskId, it]));
  const situation = {
    project: forgeSquashes ? { ...project, batch: 1 } : project,
    state,
    submissions,
    base,
    gates: state.gates.filter((gate) => gate.gateDigest === gateDigest),
  };
  const chains = chainsOn(
    peers,
    { projectId: project.id, base: base.commit, squash: forgeSquashes },
    submissions,
  );
  const advice = await consult(situation, chains);
  const orders = await toOrders(situation, chains, advice);
  const { started, landing } = await peers.queues.storeDecision({
    ...orders,
    landing: orders.landing && { ...orders.landing, viaPullRequest, needsChecks },
    queue,
    version,
    gateDigest,
    totalSlots,
  });

  // The gates go first: the next round waits for them, and not for the landing.
  await driver.runGates(queue, started);
  if (landing) return carryOut(landing);
  if (orders.verdicts?.length) return AT_ONCE;
  return pauseAfter(state, advice.decision.wakeAt);
}

const landSomehow: typeof followPullRequest = async (driver, project, queue, landing, situation) => {
  if (landing.proposal) return followPullRequest(driver, project, queue, landing, situation);
  await land(driver.peers, driver.log, project, queue, landing);
  return AT_ONCE;
};

/** Changes wait for a deleted target to come back. Once they are withdrawn, the queue can come to rest. */
async function stepWithoutTarget(
  driver: Driver,
  project: Project,
  queue: QueueName,
  missing: NotFoundError,
): Promise<Pause> {
  const { peers } = driver;
  const state = await peers.queues.loadQueue({ queue });
  const { version, landing, submissions, gates } = state;
  if (await dropLeftovers(driver, project, queue, state)) return AT_ONCE;
  if (landing) return landSomehow(driver, project, queue, landing, { hold: holdOn(state) });
  if (submissions.length > 0) throw missing;
  await peers.queues.storeDecision({ queue, version, cancel: gates.map(({ id }) => id) });
  return null;
}

/** Gates that began together often end together. The policy would wait for them, but only after building chains in vain. */
function hasStragglers({ gates, now }: LoadQueueResponse): boolean {
  const rounds = new Set(
    gates.filter(({ status }) => status === 'running').map(({ startedAt }) => startedAt),
  );
  return gates.some(
    ({ startedAt, finishedAt = 0 }) =>
      rounds.has(startedAt) && now - finishedAt < STRAGGLER_MS && finishedAt <= now,
  );
}

/** What every landing waits for, if anything. */
function holdOn({ paused, totalSlots }: LoadQueueResponse): Hold | undefined {
  if (totalSlots === 0) return { detail: 'a merge steward to serve the queue', needsPerson: true };
  return paused ? { detail: 'the queue to be resumed' } : undefined;
}

function shouldPush(project: Project, state: LoadQueueResponse): boolean {
  return !holdOn(state) && (project.push || (state.unpushed?.requested ?? false));
}

function pauseAfter(
  { now, submissions, retryAt, landAfter }: LoadQueueResponse,
  wakeAt: number | undefined,
): Pause {
  const waits = [wakeAt, retryAt, landAfter && landAfter > now ? landAfter : undefined].flatMap((time) =>
    time === undefined ? [] : Math.max(1, time - now),
  );
  return submissions.length + waits.length > 0 ? Math.min(BACKSTOP_MS, ...waits) : null;
}
