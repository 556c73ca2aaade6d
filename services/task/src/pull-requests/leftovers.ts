import type { FollowPullRequestResponse } from '@steward/api/internal/git/v1/forge';
import { isQueued } from '../queue/enqueue';
import { eject } from '../queue/fixes';
import { isLanding, leaveQueue } from '../queue/leave';
import type { QueueRecord } from '../records';
import type { Change } from '../tasks/change';
import { deferTask } from '../tasks/withdraw';
import { pauseAsUntested } from './endings';
import { keepObjection } from './objection';
import { tasksOf } from './proposal';

/** Acts on what a person did to a pull request between the queue's last look and its giving it up. */
export async function heedLeftover(
  change: Change,
  queue: QueueRecord,
  branch: string,
  standing: FollowPullRequestResponse,
): Promise<void> {
  const { outcome, url = '', detail, report } = standing;
  const leftover = queue.leftovers?.find(({ proposal }) => proposal.branch === branch);
  if (!leftover) return;
  const submissions = leftover.unheeded.splice(0);
  if (submissions.length === 0) return;
  if (outcome === 'landed') {
    const why = `${url} was merged after Steward had given it up, so ${queue.target} may hold untested or withdrawn work.`;
    return pauseAsUntested(change, queue, `${why} Check it, and run "steward queue resume".`);
  }
  for (const task of await change.getAll(tasksOf({ submissions }))) {
    const offered = submissions.find((it) => it.startsWith(`${task._id}@`))?.split('@')[1];
    if (outcome === 'changes_requested') await keepObjection(change, task, offered, standing);
    const isAsOffered = isQueued(task) && task.commit === offered;
    if (!isAsOffered || (await isLanding(change, task))) continue;
    if (outcome === 'closed')
      await deferTask(change, task, 'pull_request_closed', `somebody closed its pull request, ${url}`);
    if (outcome !== 'changes_requested') continue;
    await leaveQueue(change, task);
    task.merge.pullRequestUrl = url;
    await eject(change, task, {
      status: 'rejected',
      target: queue.target,
      reviewer: detail,
      summary: report,
    });
  }
}
