import type { Project } from '@steward/api/git/v1/project';
import type { Landing, QueueName } from '@steward/api/internal/task/v1/queue';
import { inSpan, type Logger, type Peers } from '@steward/service';

export const ORIGIN = { timeoutMs: 600_000 };

/** Carries out a recorded landing and records how it ended. Safe to repeat from any point. */
export async function land(
  peers: Peers,
  log: Logger,
  project: Project,
  queue: QueueName,
  landing: Landing,
): Promise<void> {
  const { id: landingId, base, tip, tree, keepInMirror, changes } = landing;
  await inLandingSpans(queue, landing, async () => {
    const { outcome, detail } = await peers.mirror.land({ ...queue, base, tip, tree, keepInMirror }, ORIGIN);
    // Before the record is settled, so that a crash cannot leave the branches behind.
    if (outcome === 'landed' && !keepInMirror && project.deleteBranch)
      await deleteBranches(peers, log, queue, landing);
    await peers.queues.settleLanding({ queue, landingId, outcome, detail });
    log.info({ ...queue, tip, tasks: changes.length, outcome, detail }, 'landing settled');
  });
}

export async function inLandingSpans<T>(
  { target }: QueueName,
  { tip, changes }: Landing,
  work: () => Promise<T>,
): Promise<T> {
  const span = { attributes: { 'steward.target': target, 'steward.commit': tip }, startTime: new Date() };
  const result = await inSpan('push', { ...span, parent: changes.at(-1)?.traceparent }, work);
  // One push ends many traces, and each of them shows it.
  for (const { traceparent: parent } of changes.slice(0, -1)) {
    if (parent) await inSpan('push', { ...span, parent }, () => Promise.resolve());
  }
  return result;
}

export async function deleteBranches(
  peers: Peers,
  log: Logger,
  { projectId }: QueueName,
  { changes, otherTargets }: Landing,
): Promise<void> {
  const branches = changes.flatMap(({ branch, commit, originCommit }) =>
    branch ? [{ name: branch, commit: originCommit ?? commit, onOrigin: originCommit !== undefined }] : [],
  );
  await peers.mirror
    .deleteLandedBranches({ projectId, branches, keep: otherTargets }, ORIGIN)
    .catch((err: unknown) => log.warn({ err, projectId }, 'landed branches were not deleted'));
}
