import { isRefusal, present, RefusedError } from '@steward/api';
import type { Caller } from '@steward/service';
import { backOff } from '../claims/attempts';
import { endClaim, holdClaim } from '../claims/holding';
import type { Delivery } from '../claims/work';
import { isHandsOff } from '../pull-requests/own/record';
import { noteSubmitted, refuseWithheld } from '../queue/enqueue';
import { eject } from '../queue/fixes';
import { contending } from '../queue/queue';
import type { Change } from '../tasks/change';
import type { Merge, Review } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';
import { deferTask } from '../tasks/withdraw';
import { addRound } from './rounds';

/** How often a change that has come to conflict goes back to its reviewer, before it gets a fix task. */
const MOST_RESYNCS = 3;

/** Notes a verdict. It takes effect when the session ends, since only then is its commit known. */
export function submitReview(
  change: Change,
  task: TaskRecord,
  caller: Caller,
  { fence, ...review }: Review & { fence?: number },
): void {
  const claim = holdClaim(change, task, caller, { fence });
  if (!claim.review)
    throw new RefusedError(`${task._id} is not under review: you hold it as its worker`, {
      reason: 'not_under_review',
    });
  claim.review = review;
  claim.completed = true;
}

export async function settleReview(
  change: Change,
  task: TaskRecord,
  { work }: Delivery,
  { outcome, note }: { outcome: string; note: string },
): Promise<void> {
  const { agent, review: { verdict, summary = '' } = {} } = present(task.claim);
  endClaim(change, task);
  const { merge } = task;
  if (!merge?.status || !contending.includes(merge.status)) return;

  const root = task.fixes ? await change.get(task.fixes) : task;
  const round = { by: agent, byPerson: false, reason: summary };
  if (verdict === 'reject') {
    addRound(root, task, { ...round, verdict: 'rejected' });
    return eject(change, task, { status: 'rejected', target: merge.target, reviewer: agent, summary });
  }
  if (verdict === 'approve' && outcome === 'completed' && work) {
    addRound(root, { ...task, commit: work.commit }, { ...round, verdict: 'approved' });
    change.record(task, 'review_approved', `${work.commit}: ${summary}`, agent);
    return approve(change, task, merge, work);
  }
  if (['interrupted', 'lost', 'postponed'].includes(outcome)) {
    change.record(task, 'review_interrupted', note, agent);
    return;
  }

  if (outcome === 'held') return deferTask(change, task, 'blocked', note);
  change.record(task, 'review_failed', note, agent);
  merge.failedReviews = (merge.failedReviews ?? 0) + 1;
  await backOff(change, task, merge.failedReviews, 'no_verdict', note);
}

async function approve(
  change: Change,
  task: TaskRecord,
  merge: Merge,
  work: { commit: string; commits: string[] },
): Promise<void> {
  if (work.commit !== task.commit && !isHandsOff(merge)) {
    try {
      await refuseWithheld(change, task.projectId, [
        { name: `The review of ${task._id}`, commits: work.commits },
      ]);
    } catch (error) {
      if (!isRefusal(error, 'withheld')) throw error;
      return deferTask(change, task, 'withheld', error.message);
    }
    task.commit = work.commit;
    merge.commits = work.commits;
    delete merge.approvalReasons;
    delete merge.regenerating;
    noteSubmitted(task.fixes ? await change.get(task.fixes) : task, task);
  }
  merge.reviewed = true;
  delete merge.wait;
  change.emit(task, 'queue_changed', { target: merge.target });
}

/** Sends a change that conflicts back to be synced and reviewed again. False if a fix task must do it. */
export function reviewAgain(change: Change, task: TaskRecord & { merge: Merge }): boolean {
  const { merge } = task;
  if (!merge.reviewed || isHandsOff(merge) || (merge.resyncs ?? 0) >= MOST_RESYNCS) return false;
  merge.resyncs = (merge.resyncs ?? 0) + 1;
  change.move(task, 'requeue');
  delete merge.reviewed;
  change.record(task, 'review_outdated', `it now conflicts with ${merge.target}`);
  change.emit(task, 'review_wanted');
  return true;
}
