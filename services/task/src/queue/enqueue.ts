import { RefusedError } from '@steward/api';
import { nextArrival } from '../arrival';
import { pullFieldsOf } from '../pull-requests/own/record';
import type { GateRecord } from '../records';
import { standingRejection } from '../reviews/rounds';
import type { Change } from '../tasks/change';
import type { Merge } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';
import { queued } from './queue';

const KEPT_SUBMITTED = 500;

export function isQueued(task: TaskRecord): task is TaskRecord & { merge: Merge } {
  return task.merge?.status !== undefined && queued.includes(task.merge.status);
}

/** A fix lands as the whole change, so its commit speaks of the root. */
export function messagesOf({
  title,
  summary,
  commitMessage,
}: TaskRecord): Pick<Merge, 'message' | 'commitMessage'> {
  return {
    message: [title.trim().replace(/\s*\n\s*/g, ' '), summary].filter(Boolean).join('\n\n'),
    commitMessage,
  };
}

/** Refuses work that would carry a cancelled or deferred task's commits to the target. */
export async function refuseWithheld(
  change: Change,
  projectId: string,
  works: { name: string; commits: string[] }[],
): Promise<void> {
  const carried = works.flatMap(({ commits }) => commits);
  // Otherwise a task could be cancelled while a branch stacked on it is being submitted.
  await change.lockCommits(projectId, carried);
  for (const holder of await change.find({ projectId, withheld: { $in: carried } })) {
    const work = works.find(({ commits }) => holder.withheld?.some((commit) => commits.includes(commit)));
    if (!work) continue;
    const closing = standingRejection(holder) ? '' : ` "steward task close ${holder._id}" lets it land.`;
    throw new RefusedError(
      `${work.name} holds the work of ${holder._id}, which is ${holder.resolution ?? holder.status}. ` +
        `Run "steward task reopen ${holder._id}", or take that work out.${closing}`,
      { reason: 'withheld' },
    );
  }
}

/** Puts the task's `commit` in the queue. The caller has checked it with `refuseWithheld`. */
export async function enqueue(
  change: Change,
  task: TaskRecord,
  target: string,
  commits: string[],
  { quietly = false } = {},
): Promise<void> {
  const root = task.fixes ? await change.get(task.fixes) : task;
  change.move(task, 'submit');
  delete root.merge?.secretHits;
  task.merge = {
    status: 'pending',
    target,
    commits,
    ...messagesOf(root),
    arrival: nextArrival(),
    approvedSecrets: root.approvedSecrets,
    sentBackBy: standingRejection(root)?.by,
    ...pullFieldsOf(root),
  };
  noteSubmitted(root, task);
  delete task.lapsedClaim;
  if (quietly) return;
  change.record(task, 'submitted', task.commit);
  change.emit(task, 'task_review_ready', { target });
}

/** The branches that are stacked on a change are known by the commits that it has had. */
export function noteSubmitted(root: TaskRecord, { commit, merge }: TaskRecord): void {
  const { submitted = [] } = root;
  if (!commit || !merge || submitted.some((it) => it.commit === commit && it.target === merge.target)) return;
  root.submitted = [...submitted, { target: merge.target, commit, arrival: merge.arrival }].slice(
    -KEPT_SUBMITTED,
  );
}

/** Gates are known by their trees. Work that comes back with the same tree, reworded or not, is run again. */
export function forgetFailures(change: Change, task: TaskRecord): Promise<void> {
  return forgetGates(change, task, ['failed']);
}

/** The gates that held a task no longer count for their trees. */
export async function forgetGates(
  { store, session }: Change,
  task: TaskRecord,
  statuses: GateRecord['status'][] = ['running', 'passed', 'failed'],
): Promise<void> {
  await store.gates.updateMany(
    { projectId: task.projectId, status: { $in: statuses }, taskIds: task._id },
    { $set: { forgotten: true } },
    { session },
  );
}
