import { RefusedError } from '@steward/api';
import { endClaim } from '../claims/holding';
import { isQueued } from '../queue/enqueue';
import { isLanding, leaveQueue } from '../queue/leave';
import { readOwnCommits } from '../queue/line';
import { queued } from '../queue/queue';
import { standingRejection } from '../reviews/rounds';
import type { Change } from './change';
import { closeAsDone, markClosed } from './close';
import { stateOf } from './life';
import type { TaskRecord } from './task';

/** Why a task is deferred. The tasks that are deferred along with it have the same cause. */
export type DeferralCause =
  | 'requested'
  | 'attempts_spent'
  | 'fix_rounds_spent'
  | 'resumes_spent'
  | 'no_verdict'
  | 'blocked'
  | 'withheld'
  | 'host_refused'
  | 'pull_request_closed';

/** The fix task that is still working on a root task, if any. */
export async function liveFix(change: Change, root: TaskRecord): Promise<TaskRecord | undefined> {
  const fix = root.fixId ? await change.get(root.fixId) : undefined;
  return fix?.status === 'closed' ? undefined : fix;
}

/** Takes a task from its holder and out of any landing, before it is set aside. Its branch stays. */
async function stopWork(change: Change, task: TaskRecord): Promise<void> {
  await leaveQueue(change, task);
  endClaim(change, task);
  delete task.lapsedClaim;
}

export async function cancelFix(change: Change, root: TaskRecord, reason: string): Promise<void> {
  const fix = await liveFix(change, root);
  if (!fix) return;
  await stopWork(change, fix);
  markClosed(change, fix, 'cancel', reason, 'steward');
}

/** Keeps a root task's work, and every branch that is stacked on it, from landing. */
async function withhold(change: Change, root: TaskRecord, cause: DeferralCause): Promise<void> {
  const fix = root.fixId ? await change.get(root.fixId) : undefined;
  const commits = [root, fix].flatMap((task) => [
    ...(task?.pastCommits ?? []),
    ...(task?.submitted ?? []).map(({ commit }) => commit),
    ...(task?.commit ? [task.commit] : []),
  ]);
  // A branch may fork from the middle of it.
  commits.push(...(await readOwnCommits(change.store, root, change.session)));
  if (commits.length === 0) return;
  root.withheld = [...new Set([...(root.withheld ?? []), ...commits])];
  const { projectId } = root;
  await change.lockProject(projectId);
  await change.lockCommits(projectId, commits);
  await deferCarriers(
    change,
    root,
    cause,
    await change.find({ projectId, 'merge.status': { $in: queued }, 'merge.commits': { $in: commits } }),
  );
}

/** The changes that are stacked on a closed task take over its commits, but not those that a person has rejected. */
export async function withholdIfRejected(change: Change, root: TaskRecord): Promise<void> {
  if (standingRejection(root)) await withhold(change, root, 'withheld');
}

/** For changes that come back from a landing, during which they could not be stopped. */
export async function deferIfWithheld(change: Change, projectId: string, tasks: TaskRecord[]): Promise<void> {
  await change.lockProject(projectId);
  const commits = tasks.flatMap(({ merge }) => merge?.commits ?? []);
  for (const holder of await change.find({ projectId, withheld: { $in: commits } }))
    await deferCarriers(change, holder, 'withheld', tasks);
}

async function deferCarriers(
  change: Change,
  holder: TaskRecord,
  cause: DeferralCause,
  tasks: TaskRecord[],
): Promise<void> {
  const withheld = new Set(holder.withheld);
  for (const task of tasks) {
    if (!isQueued(task) || !task.merge.commits.some((commit) => withheld.has(commit))) continue;
    if (await isLanding(change, task)) continue;
    await deferTask(
      change,
      task,
      cause,
      `it holds the work of ${holder._id}, which is ${holder.resolution ?? holder.status}`,
    );
  }
}

function markDeferred(change: Change, task: TaskRecord, cause: DeferralCause, reason: string): void {
  change.move(task, 'defer', cause === 'requested' ? undefined : 'steward');
  task.deferredReason = reason;
  change.record(task, 'deferred', reason);
  const { title, fixes, undiagnosedSince } = task;
  change.emit(task, 'task_deferred', {
    cause,
    reason,
    title,
    ...(fixes && { fixes }),
    ...(undiagnosedSince && { undiagnosed: 'yes' }),
  });
}

/** A root whose fix has stopped would wait in review for ever, so it is handed to a person. */
async function deferRoot(change: Change, fix: TaskRecord, cause: DeferralCause, what: string): Promise<void> {
  const root = fix.fixes ? await change.get(fix.fixes) : undefined;
  if (root?.fixId !== fix._id || stateOf(root) !== 'ejected') return;
  markDeferred(change, root, cause, `its fix task ${fix._id} ${what}`);
  await withhold(change, root, cause);
}

function refuseIfClosed(task: TaskRecord): void {
  if (task.status !== 'closed') return;
  throw new RefusedError(`${task._id} is closed already, as ${task.resolution ?? 'done'}`, {
    reason: 'closed',
  });
}

export async function deferTask(
  change: Change,
  task: TaskRecord,
  cause: DeferralCause,
  reason: string,
): Promise<void> {
  refuseIfClosed(task);
  await stopWork(change, task);
  await cancelFix(change, task, `${task._id} was deferred`);
  markDeferred(change, task, cause, reason);
  await (task.fixes
    ? deferRoot(change, task, cause, `was deferred: ${reason}`)
    : withhold(change, task, cause));
}

export async function cancelTask(change: Change, task: TaskRecord, reason: string): Promise<void> {
  if (task.resolution === 'cancelled') return;
  refuseIfClosed(task);
  await stopWork(change, task);
  await cancelFix(change, task, `${task._id} was cancelled`);
  markClosed(change, task, 'cancel', reason);
  await (task.fixes
    ? deferRoot(change, task, 'requested', 'was cancelled')
    : withhold(change, task, 'requested'));
}

export async function closeTask(change: Change, task: TaskRecord, reason: string): Promise<void> {
  if (task.resolution === 'done') return;
  if (task.resolution !== 'cancelled') refuseIfClosed(task);
  await stopWork(change, task);
  await cancelFix(change, task, `${task._id} was closed`);
  await closeAsDone(change, task, 'close', reason);
  await withholdIfRejected(change, task);
  // The changes that are stacked on it wait no longer.
  if (task.submitted) change.emit(task, 'queue_changed');
  await deferRoot(change, task, 'requested', 'was closed');
}
