import type { Store } from '../store';

/** The landing is announced moments after it closes its tasks, if not before. */
const RECENTLY_CLOSED = 200;

/** The steward's run that a change of the landing with this tip goes back to. */
export async function findLandedRun({ tasks }: Store, cluster: string, projectId: string, tip: string) {
  const projection = { runId: 1, mergeCommit: 1, 'merge.gateId': 1 };
  // In this order, a task that closes between the two reads is seen.
  const merging = await tasks.findOne(
    { 'merge.status': 'merging', cluster, projectId, runId: { $exists: true } },
    { projection },
  );
  const closed = await tasks
    .find(
      { cluster, projectId, closedAt: { $exists: true } },
      { projection, sort: { closedAt: -1 }, limit: RECENTLY_CLOSED, hint: 'closed' },
    )
    .toArray();
  const last = closed.find(({ mergeCommit }) => mergeCommit === tip);
  if (!last) return merging?.runId;
  return closed.find(({ runId, merge }) => runId && merge && merge.gateId === last.merge?.gateId)?.runId;
}
