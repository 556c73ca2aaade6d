import { RefusedError } from '@steward/api';
import { blockDependants } from '../dependencies/dependencies';
import { mayPushTo } from '../pull-requests/own/record';
import { enqueue, forgetFailures, refuseWithheld } from '../queue/enqueue';
import type { Change } from './change';
import { allows, stateOf } from './life';
import { isSatisfied, type TaskRecord } from './task';
import { cancelFix } from './withdraw';

export async function reopenTask(change: Change, task: TaskRecord): Promise<void> {
  if (!allows('reopen', stateOf(task))) {
    throw new RefusedError(`${task._id} is ${task.status}; only a closed or deferred task can be reopened`, {
      reason: 'not_closed',
    });
  }
  if (task.fixes) reviveRoot(change, await change.get(task.fixes), task);
  else await takeOverFromFix(change, task);
  if (isSatisfied(task)) await blockDependants(change, task);
  if (task.resolution === 'merged') forgetWork(task);

  // Another task may withhold the very same commits, and then neither could be reopened first.
  const own = new Set(task.withheld);
  change.move(task, 'reopen');
  clearEnding(task);
  task.attempts = 0;
  delete task.losses;
  delete task.backOffUntil;
  if (!task.stoppingSession) delete task.notBefore;
  change.record(task, 'reopened');
  if (task.merge) await forgetFailures(change, task);
  // No worker may get a person's pull request, unless somebody has asked for that.
  const isHandsOff = !mayPushTo(task);
  takeUpPull(task);
  if (task.merge && (isHandsOff || (!task.merge.status && task.blockedBy.length === 0))) {
    const { target, commits } = task.merge;
    await refuseWithheld(change, task.projectId, [
      { name: task._id, commits: commits.filter((commit) => !own.has(commit)) },
    ]);
    await enqueue(change, task, target, commits);
  } else {
    delete task.merge;
    delete task.assignee;
  }
}

/** A pull request that has ended is left behind. A fork's is all that there is of its change. */
function takeUpPull(task: TaskRecord): void {
  const { pull } = task;
  if (!pull) return;
  // Steward closes its own when it lets go of it.
  const isOver = pull.own ? pull.ending !== undefined || !pull.watched : pull.ending === 'closed';
  if (isOver && !pull.fork) delete task.pull;
  else task.pull = { ...pull, watched: true, ending: undefined, label: undefined };
}

function clearEnding(task: TaskRecord): void {
  delete task.closedAt;
  delete task.deferredReason;
  delete task.withdrawal;
  delete task.awaitedHosts;
  delete task.withheld;
}

function forgetWork(task: TaskRecord): void {
  delete task.pull;
  delete task.branch;
  delete task.commit;
  delete task.pastCommits;
  delete task.originCommit;
  delete task.mergeCommit;
  delete task.revertedBy;
  delete task.fixId;
}

function reviveRoot(change: Change, root: TaskRecord, fix: TaskRecord): void {
  if (root.status !== 'deferred' || !root.merge || root.fixId !== fix._id || fix.resolution === 'done') {
    throw new RefusedError(`${fix._id} no longer speaks for ${root._id}. Reopen ${root._id} instead.`, {
      reason: 'stale_fix',
    });
  }
  clearEnding(root);
  change.move(root, 'reopen_fix');
  change.record(root, 'reopened', `with its fix task ${fix._id}`);
}

/** The root carries on from where its fixes got to, with fresh rounds. */
async function takeOverFromFix(change: Change, root: TaskRecord): Promise<void> {
  if (!root.fixId) return;
  await cancelFix(change, root, `${root._id} was reopened`);
  const fix = await change.get(root.fixId);
  // Only submitted work is taken: a fix's snapshots may hold conflict markers.
  root.commit = fix.merge ? fix.commit : fix.fixFrom;
  if (root.merge?.detail)
    root.notes.push({ at: new Date(), by: 'steward', message: `It did not land: ${root.merge.detail}` });
  delete root.fixId;
  delete root.fixRounds;
}
