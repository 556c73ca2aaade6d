import { present } from '@steward/api';
import { contending } from '../queue/queue';
import type { LandingRecord, ProposalRecord, QueueRecord } from '../records';
import type { Change } from '../tasks/change';
import type { Merge } from '../tasks/parts';
import { wordProposal } from './text';

const KEPT_TIPS = 100;

const submissionsOf = ({ changes }: LandingRecord) => changes.map((it) => `${it.taskId}@${it.commit}`).sort();

export const tasksOf = ({ submissions }: Pick<ProposalRecord, 'submissions'>): string[] =>
  submissions.map((it) => it.replace(/@.*/, ''));

/** Gives a landing its pull request: the one that offered the same changes before, or a new one. */
export async function propose(change: Change, queue: QueueRecord, landing: LandingRecord): Promise<void> {
  const submissions = submissionsOf(landing);
  if (landing.tip === landing.base) {
    // Nothing is left to offer. That may be because a person has merged it, and then the merge is looked at.
    landing.viaPullRequest = submissions.some((it) => queue.proposal?.submissions.includes(it));
    return;
  }
  if (queue.proposal?.submissions.join() !== submissions.join())
    abandon(queue, 'Its changes are grouped differently now, in other pull requests.');
  const { branch = `steward/${landing.id}`, tips = [], number, url } = queue.proposal ?? {};
  queue.proposal = {
    ...(await wordProposal(change, queue.target, landing)),
    branch,
    submissions,
    number,
    url,
    tips: [...new Set([...tips, landing.tip])].slice(-KEPT_TIPS),
  };
}

export function abandon(queue: QueueRecord, comment: string): void {
  if (!queue.proposal) return;
  const { branch, tips, number, submissions: unheeded } = queue.proposal;
  (queue.leftovers ??= []).push({
    proposal: { branch, tips, number, title: '', body: '' },
    comment,
    unheeded,
  });
  delete queue.proposal;
}

/** While a pull request is being rebuilt, one of its changes may fail, or be withdrawn or replaced. */
export async function abandonIfOutdated(change: Change, queue: QueueRecord): Promise<void> {
  if (!queue.proposal || queue.landing) return;
  const { submissions } = queue.proposal;
  const tasks = await change.getAll(tasksOf(queue.proposal));
  const gone = tasks.find(
    ({ _id, commit = '', merge }) =>
      !submissions.includes(`${_id}@${commit}`) || !contending.some((status) => status === merge?.status),
  );
  if (!gone) return;
  abandon(queue, `${gone._id} has left the queue, or has a newer commit.`);
  for (const { merge } of tasks)
    if (merge?.status === 'pending' || merge?.status === 'testing') forgetProposal(merge);
}

function forgetProposal(merge: { pullRequestUrl?: string; detail?: string }): void {
  delete merge.pullRequestUrl;
  delete merge.detail;
}

/** Whether a landing only waits on its pull request, and so can still be called off. */
export const isWaiting = ({ landing }: QueueRecord): boolean =>
  landing?.viaPullRequest === true && !landing.committed;

/**
 * Returns a waiting landing's changes to the line. With a `comment` its pull request is closed. Without, the
 * same changes are built and tested again for it.
 */
export async function callOff(change: Change, queue: QueueRecord, comment?: string): Promise<Merge[]> {
  const tasks = await change.getAll(queue.landing?.changes.map(({ taskId }) => taskId) ?? []);
  const merges = tasks.map(({ merge }) => present(merge));
  delete queue.landing;
  for (const task of tasks) change.move(task, 'requeue', 'steward');
  for (const merge of merges) {
    if (merge.pullKind) delete merge.detail;
    else if (comment) forgetProposal(merge);
    else merge.detail = 'its pull request is being rebuilt';
  }
  if (comment) abandon(queue, comment);
  else if (queue.proposal) {
    delete queue.proposal.wait;
    queue.batchCap = tasks.length;
  }
  return merges;
}
