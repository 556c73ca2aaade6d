import { present } from '@steward/api';
import type { ResolveTargetResponse } from '@steward/api/internal/git/v1/mirror';
import type { Landing, LoadQueueResponse } from '@steward/api/internal/task/v1/queue';
import { inSpan } from '@steward/service';
import { AT_ONCE, ORIGIN, type Driver, type Pause } from './driver';

const SHORTEST_POLL_MS = 500;
const LONGEST_POLL_MS = 15_000;

/** What every landing waits for, if anything. `detail` follows "waits for". */
export function holdOn({
  paused,
  totalSlots,
}: LoadQueueResponse): { detail: string; needsPerson?: true } | undefined {
  if (totalSlots === 0) return { detail: 'a merge steward to serve the queue', needsPerson: true };
  return paused ? { detail: 'the queue to be resumed' } : undefined;
}

/** Takes a recorded landing as far as it can go now, and records how it stands. Safe to repeat from any point. */
export async function land(
  driver: Driver,
  landing: Landing,
  state: LoadQueueResponse,
  now?: ResolveTargetResponse,
): Promise<Pause> {
  const { proposal, viaOwnPullRequest, gateDigest } = landing;
  if (!proposal && !viaOwnPullRequest) return inLandingSpans(driver, landing, () => push(driver, landing));
  const isOutdated =
    now && (now.gateDigest !== gateDigest || (proposal && now.project?.land !== 'pull-request'));
  if (!isOutdated || landing.committed) return followPullRequest(driver, landing, state);
  await driver.peers.queues.callOffLanding({ queue: driver.queue, landingId: landing.id });
  return AT_ONCE;
}

async function push(driver: Driver, landing: Landing): Promise<Pause> {
  const { peers, log, queue } = driver;
  const { id: landingId, base, tip, tree, keepInMirror, changes } = landing;
  const approvedSecrets = changes.flatMap((change) => change.approvedSecrets);
  const move = {
    ...queue,
    base,
    tip,
    tree,
    keepInMirror,
    approvedSecrets,
    candidates: changes,
    thenDelete: branchesOf(driver, landing),
  };
  driver.beforePush(tip);
  const { outcome, detail } = await peers.mirror.land(move, ORIGIN);
  const { idle } = await peers.queues.settleLanding({ queue, landingId, outcome, detail });
  log.info({ ...queue, tip, tasks: changes.length, outcome, detail }, 'landing settled');
  return idle ? null : AT_ONCE;
}

async function followPullRequest(driver: Driver, landing: Landing, state: LoadQueueResponse): Promise<Pause> {
  const { peers, log, queue } = driver;
  const { id: landingId, base, tip, tree, proposal, needsChecks, committed } = landing;
  const changes = landing.changes.map((change) => ({ ...change, rootId: change.rootId ?? change.taskId }));
  async function follow(merge: boolean, number = proposal?.number) {
    const offer = { ...queue, base, tip, tree, changes, needsChecks, merge };
    return proposal
      ? peers.forge.followPullRequest({ ...offer, proposal: { ...proposal, number } }, ORIGIN)
      : present((await peers.forge.mergeOwnPullRequest({ offer }, ORIGIN)).standing);
  }

  const hold = holdOn(state);
  let standing = await follow(committed && !hold);
  if (standing.outcome === 'ready' && !committed && !hold) {
    const { number } = standing;
    const { waitsFor, needsPerson } = await peers.queues.commitLanding({ queue, landingId }, ORIGIN);
    standing = waitsFor
      ? { ...standing, outcome: 'waiting', detail: waitsFor, needsPerson }
      : await inLandingSpans(driver, landing, () => follow(true, number));
  }
  if (standing.outcome === 'ready' && hold) standing = { ...standing, outcome: 'waiting', ...hold };
  else if (standing.outcome === 'ready') standing.detail = 'the forge to finish its merge';
  if (standing.outcome === 'landed') {
    await peers.mirror
      .deleteLandedBranches(branchesOf(driver, landing), ORIGIN)
      .catch((err: unknown) => log.warn({ err, ...queue }, 'landed branches were not deleted'));
  }

  const { waitedMs } = await peers.queues.reportPullRequest({ queue, landingId, standing });
  if (waitedMs !== undefined) return Math.min(LONGEST_POLL_MS, Math.max(SHORTEST_POLL_MS, waitedMs / 10));
  const { outcome, url } = standing;
  log.info({ ...queue, tip, tasks: changes.length, outcome, url }, 'landing settled');
  return AT_ONCE;
}

/** They are deleted before the landing's record is settled, so that a crash cannot leave them behind. */
function branchesOf({ queue: { projectId } }: Driver, { changes, otherTargets: keep }: Landing) {
  const branches = changes.flatMap(({ branch, commit, originCommit }) =>
    branch ? [{ name: branch, commit: originCommit ?? commit, onOrigin: originCommit !== undefined }] : [],
  );
  return { projectId, branches, keep };
}

async function inLandingSpans<T>(
  { queue }: Driver,
  { tip, changes }: Landing,
  work: () => Promise<T>,
): Promise<T> {
  const span = {
    attributes: { 'steward.target': queue.target, 'steward.commit': tip },
    startTime: new Date(),
  };
  const result = await inSpan('push', { ...span, parent: changes.at(-1)?.traceparent }, work);
  // One push ends many traces, and each of them shows it.
  for (const { traceparent: parent } of changes.slice(0, -1)) {
    if (parent) await inSpan('push', { ...span, parent }, () => Promise.resolve());
  }
  return result;
}

/** Closes the pull requests that the queue has given up. A failure must not stop what lands by other means. */
export async function dropLeftovers(
  { peers, log, queue }: Driver,
  { leftovers }: LoadQueueResponse,
  viaPullRequest: boolean,
): Promise<boolean> {
  let hasChanged = false;
  for (const { proposal, comment, unheeded } of leftovers) {
    const branch = proposal?.branch;
    try {
      if (unheeded.length > 0) {
        const { standing } = await peers.forge.inspectPullRequest({ ...queue, proposal }, ORIGIN);
        await peers.queues.heedLeftover({ queue, branch, standing });
        return true;
      }
      await peers.forge.dropPullRequest({ ...queue, proposal, comment }, ORIGIN);
      await peers.queues.forgetLeftover({ queue, branch });
      hasChanged = true;
    } catch (err) {
      // No other pull request may be merged before a veto on this one is known.
      if (unheeded.length > 0 && viaPullRequest) throw err;
      log.warn({ err, ...queue, branch }, 'a pull request will be closed later');
    }
  }
  return hasChanged;
}
