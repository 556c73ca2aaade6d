import type { Project } from '@steward/api/git/v1/project';
import type { ResolveTargetResponse } from '@steward/api/internal/git/v1/mirror';
import type { Landing, LoadQueueResponse, QueueName } from '@steward/api/internal/task/v1/queue';
import type { Logger, Peers } from '@steward/service';
import { deleteBranches, inLandingSpans, ORIGIN } from './land';

/** What keeps a pull request that is ready from being merged. `detail` follows "waits for". */
export interface Hold {
  detail: string;
  needsPerson?: true;
}

const SHORTEST_POLL_MS = 500;
const LONGEST_POLL_MS = 15_000;

/**
 * Takes a recorded landing as far as its pull request allows. Returns how soon to look again, which is 0 if
 * the landing has ended. Safe to repeat from any point.
 */
export async function followPullRequest(
  { peers, log }: { peers: Peers; log: Logger },
  project: Project,
  queue: QueueName,
  landing: Landing,
  { hold, tip: now }: { hold?: Hold; tip?: ResolveTargetResponse },
): Promise<number> {
  const { id: landingId, base, tip, tree, proposal, needsChecks, committed } = landing;
  if (now && !committed && (!now.viaPullRequest || now.gateDigest !== landing.gateDigest)) {
    await peers.queues.callOffLanding({ queue, landingId });
    return 0;
  }
  const changes = landing.changes.map(({ taskId, rootId = taskId, candidate }) => ({
    taskId,
    rootId,
    candidate,
  }));
  const follow = (merge: boolean, number = proposal?.number) =>
    peers.forge.followPullRequest(
      { ...queue, base, tip, tree, proposal: { ...proposal, number }, changes, needsChecks, merge },
      ORIGIN,
    );

  let standing = await follow(committed && !hold);
  if (standing.outcome === 'ready' && !committed && !hold) {
    const { number } = standing;
    await peers.queues.commitLanding({ queue, landingId });
    standing = await inLandingSpans(queue, landing, () => follow(true, number));
  }
  if (standing.outcome === 'ready' && hold) standing = { ...standing, outcome: 'waiting', ...hold };
  else if (standing.outcome === 'ready') standing.detail = 'the forge to finish its merge';
  // Before the record is settled, so that a crash cannot leave the branches behind.
  if (standing.outcome === 'landed' && project.deleteBranch) await deleteBranches(peers, log, queue, landing);

  const { waitedMs } = await peers.queues.reportPullRequest({ queue, landingId, standing });
  if (waitedMs !== undefined) return Math.min(LONGEST_POLL_MS, Math.max(SHORTEST_POLL_MS, waitedMs / 10));
  const { outcome, url } = standing;
  log.info({ ...queue, tip, tasks: changes.length, outcome, url }, 'landing settled');
  return 0;
}

/** Closes the pull requests that the queue has given up. A failure must not stop what lands by other means. */
export async function dropLeftovers(
  { peers, log }: { peers: Peers; log: Logger },
  project: Project,
  queue: QueueName,
  { leftovers }: LoadQueueResponse,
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
      if (unheeded.length > 0 && project.land === 'pull-request') throw err;
      log.warn({ err, ...queue, branch }, 'a pull request will be closed later');
    }
  }
  return hasChanged;
}
