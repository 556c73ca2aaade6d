import { isRefusal, NotFoundError } from '@steward/api';
import { steward, type Context } from '../context';
import type { StartTask } from '../dispatch/start';
import { owed } from '../messages/message';
import { spendFixRound } from '../queue/fixes';
import { claimReview } from '../reviews/claim';
import { settleReview } from '../reviews/verdict';
import { changeTask, type Change } from '../tasks/change';
import { getTask } from '../tasks/read';
import type { TaskRecord } from '../tasks/task';
import { deferTask } from '../tasks/withdraw';
import { spendAttempt } from './attempts';
import { nothingReady } from './claim';
import { addNote } from './finish';
import { claimLost, endClaim, sessionStopped } from './holding';
import { orphan } from './losses';
import { dispatchKey } from './own';
import { adopt, branchFor, deliver, findDelivery, syncBranch, type Delivery } from './work';

export const sessionOutcomes = [
  'completed',
  'unchanged',
  'failed',
  'held',
  'interrupted',
  'lost',
  'postponed',
] as const;

interface SessionClaim {
  projectId: string;
  sessionId: string;
  agent: string;
  taskId?: string;
  review: boolean;
}

interface Fenced {
  taskId: string;
  fence: number;
}

export async function claimForSession(
  { store, findProject }: Context,
  startTask: StartTask,
  cluster: string,
  request: SessionClaim,
) {
  const { projectId, sessionId, agent, taskId } = request;
  const { leaseMs, target } = await findProject(cluster, projectId);
  const key = dispatchKey(cluster, sessionId);
  const claimant = { cluster, projectId, agent, tokenId: sessionId, bySession: true, leaseMs, request: key };
  const task = await (request.review ? claimReview(store, claimant, taskId) : startTask(claimant, taskId));
  if (!task) throw nothingReady();
  if (!task.branch) {
    task.branch = branchFor(task, agent);
    await store.tasks.updateOne(
      { _id: task._id, fence: task.fence, branch: { $exists: false } },
      { $set: { branch: task.branch } },
    );
  }
  return {
    task,
    target: task.merge?.target ?? task.target ?? target,
    leaseMs,
    traceparent: task.traceparent,
    beneath: task.merge?.beneath ?? [],
    resync: task.merge?.resyncs !== undefined,
  };
}

/** Whether a session's saved work may still become the task's: no later claim, and nothing submitted. */
function takesWork(task: TaskRecord, fence: number): boolean {
  return task.fence === fence && !task.merge && task.resolution !== 'merged';
}

function keepWork(task: TaskRecord, commit: string): void {
  task.commit = commit;
  const setAside = task.status === 'deferred' || task.resolution === 'cancelled';
  if (setAside && !task.fixes) task.withheld = [...new Set([...(task.withheld ?? []), commit])];
}

export async function recordWork(
  context: Context,
  cluster: string,
  { taskId, fence, commit, compareOnly }: Fenced & { commit: string; compareOnly: boolean },
) {
  const recorded = await changeTask(context.store, steward(cluster), taskId, (task) => {
    if (!takesWork(task, fence)) throw claimLost(task);
    if (!compareOnly) keepWork(task, commit);
    else if (task.claim) task.claim.snapshot = commit;
    if (task.claim) task.claim.progressAt = new Date();
  });
  await syncBranch(context, recorded);
}

type Report = Fenced & { outcome: (typeof sessionOutcomes)[number]; note: string };

const CAME_LATE = 'A message came as the session ended, so the work goes on.';

/** Returns whether finished work was held back for a message that its worker has not had. */
export async function finishSession(context: Context, cluster: string, report: Report): Promise<boolean> {
  const seen = await getTask(context.store, cluster, report.taskId);
  if (seen.fence !== report.fence) return false;
  const { delivery, obstacle } = await findDelivery(context, seen).then(
    (found) => ({ delivery: found, obstacle: undefined }),
    async (error: unknown) => {
      if (!(error instanceof NotFoundError) || !seen.target) throw error;
      // Its own target is gone. Against the project's, its work can still be found and kept.
      return {
        delivery: await findDelivery(context, { ...seen, target: undefined }),
        obstacle: error.message,
      };
    },
  );

  let hasUnread = false;
  const finished = await changeTask(context.store, steward(cluster), report.taskId, async (task, change) => {
    hasUnread = false;
    if (task.fence !== report.fence) return;
    if (task.claim && obstacle) await deferTask(change, task, 'blocked', obstacle);
    if (task.claim?.review) return settleReview(change, task, delivery, report);
    if (task.claim) {
      const { agent } = task.claim;
      hasUnread = ['completed', 'unchanged'].includes(report.outcome) && owed(task).length > 0;
      if (!hasUnread) return settle(change, task, agent, delivery, report);
      task.preferredAgent = agent;
      return settle(change, task, agent, delivery, { ...report, outcome: 'postponed', note: CAME_LATE });
    }
    if (delivery.work?.differs && takesWork(task, report.fence)) keepWork(task, delivery.work.commit);
    sessionStopped(task);
  });
  await syncBranch(context, finished);
  return hasUnread;
}

async function settle(
  change: Change,
  task: TaskRecord,
  agent: string,
  delivery: Delivery,
  { outcome, note }: Report,
) {
  endClaim(change, task);
  sessionStopped(task);

  if (outcome === 'unchanged' && task.fixes) {
    task.assignee = agent;
    return spendFixRound(change, task, 'changed nothing, or left conflict markers');
  }
  if (outcome === 'completed' || outcome === 'unchanged') {
    try {
      await deliver(change, task, delivery, agent);
    } catch (error) {
      if (!isRefusal(error, 'withheld')) throw error;
      await deferTask(change, task, 'withheld', error.message);
    }
    return;
  }
  change.move(task, 'release');
  if (delivery.work?.differs) adopt(task, delivery, agent);
  if (outcome === 'failed') {
    addNote(change, task, agent, note);
    return spendAttempt(change, task, note);
  }
  if (outcome === 'held') return deferTask(change, task, 'blocked', note);
  if (outcome === 'interrupted') task.resumeCount++;
  change.record(task, outcome === 'lost' ? 'interrupted' : outcome, note);
  if (outcome === 'lost') await orphan(change, task, `the runner of ${agent}'s session was lost`);
}
