import type { FollowPullRequestResponse } from '@steward/api/internal/git/v1/forge';
import { isQueued } from '../queue/enqueue';
import { isLanding, leaveQueue } from '../queue/leave';
import { addRound } from '../reviews/rounds';
import type { Change } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';
import { liveFix } from '../tasks/withdraw';

/**
 * A request for changes is closed with its batch's pull request. Where the forge will show the next one to nobody, it
 * stands as a rejection in Steward, until a person approves. `commit` is what the task had in that pull request.
 */
export async function keepObjection(
  change: Change,
  task: TaskRecord,
  commit: string | undefined,
  { detail: by, report: reason, needsNoReview }: FollowPullRequestResponse,
): Promise<void> {
  const root = task.fixes ? await change.get(task.fixes) : task;
  if (!needsNoReview || root.resolution === 'merged') return;
  addRound(root, { ...task, commit }, { by, byPerson: true, verdict: 'rejected', reason });
  // A later commit may be in the queue by now.
  const current = (await liveFix(change, root)) ?? root;
  if (!isQueued(current) || (await isLanding(change, current))) return;
  await leaveQueue(change, current);
  current.merge.sentBackBy = by;
}
