import { RefusedError } from '@steward/api';
import { nextArrival } from '../arrival';
import type { GateRecord } from '../gates/gate';
import type { Change } from '../tasks/change';
import type { Merge, TaskRecord } from '../tasks/task';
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
  // Otherwise a task could be cancelled while a branch stacked on it is being submitted.
  await change.lockProject(projectId);
  for (const holder of await change.find({
    projectId,
    withheld: { $in: works.flatMap(({ commits }) => commits) },
  })) {
    const work = works.find(({ commits }) => holder.withheld?.some((commit) => commits.includes(commit)));
    if (!work) continue;
    throw new RefusedError(
      `${work.name} holds the work of ${holder._id}, which is ${holder.resolution ?? holder.status}. ` +
        `Run "steward task reopen ${holder._id}", or take that work out.`,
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
): Promise<void> {
  const root = task.fixes ? await change.get(task.fixes) : task;
  // Gates are known by their trees, and a fix that only rewords a commit has the tree that failed.
  if (task.fixes) await forgetFailures(change, root);
  task.status = 'review';
  task.merge = {
    status: 'pending',
    target,
    commits,
    ...messagesOf(root),
    arrival: nextArrival(),
  };
  noteSubmitted(root, task);
  delete task.lapsedClaim;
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

/** Someone who submits failed work again unchanged wants it run again, not the old result. */
export function forgetFailures(change: Change, root: TaskRecord): Promise<void> {
  return forgetGates(change, root, ['failed']);
}

/** The gates that held a task or one of its fixes no longer count for their trees. */
export async function forgetGates(
  { store, session }: Change,
  root: TaskRecord,
  statuses: GateRecord['status'][],
): Promise<void> {
  const fixes = root.history.flatMap(({ action, detail }) => (action === 'fix_created' ? detail : []));
  await store.gates.updateMany(
    { projectId: root.projectId, status: { $in: statuses }, taskIds: { $in: [root._id, ...fixes] } },
    { $set: { forgotten: true } },
    { session },
  );
}
