import type { Filter } from 'mongodb';
import { earlierClaim, type Claimant } from '../claims/claim';
import { steward } from '../context';
import { contending } from '../queue/queue';
import type { Store } from '../store';
import { changeTasks, remember } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';
import { noteScope } from './scope';

const absent = { $exists: false };

/** Changes that are in line, and that nobody has approved or is reviewing. */
function unreviewed(cluster: string, projectId: string): Filter<TaskRecord> {
  return {
    cluster,
    projectId,
    'merge.status': { $in: contending },
    'merge.reviewed': absent,
    'merge.pullKind': { $ne: 'fork' },
    claim: absent,
    notBefore: absent,
  };
}

export function peekReviews(
  store: Store,
  cluster: string,
  projectId: string,
  limit: number,
): Promise<string[]> {
  return store.tasks
    .find(unreviewed(cluster, projectId), {
      sort: { priority: 1, 'merge.arrival': 1 },
      limit,
      projection: { _id: 1 },
    })
    .map(({ _id }) => _id)
    .toArray();
}

/** A review is a claim like any other, except that the task stays in review and keeps its assignee. */
export async function claimReview(
  store: Store,
  claimant: Claimant,
  preferred?: string,
): Promise<TaskRecord | undefined> {
  const { cluster, projectId, ...claim } = claimant;
  for (let id = preferred; ; id = undefined) {
    const earlier = await earlierClaim(store, claimant);
    if (earlier) return earlier;
    const _id = id ?? (await peekReviews(store, cluster, projectId, 1))[0];
    if (!_id) return undefined;
    const claimed = await changeTasks(store, steward(cluster), async (change) => {
      const [task] = await change.find({ ...unreviewed(cluster, projectId), _id });
      if (!task) return undefined;
      task.claim = { ...claim, review: {}, expiresAt: new Date(Date.now() + claim.leaseMs) };
      // A change of one commit is shown whole, even if another change has that commit too.
      if ((task.merge?.commits.length ?? 0) > 1) await noteScope(change, task);
      task.reviewer = claim.agent;
      task.fence++;
      remember(task, claim.request);
      change.record(task, 'review_started', task.commit, claim.agent);
      return task;
    });
    if (claimed) return claimed;
  }
}
