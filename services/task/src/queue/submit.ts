import { InvalidInputError, present, RefusedError } from '@steward/api';
import type { Work } from '@steward/api/internal/git/v1/mirror';
import { hasRole, type Caller } from '@steward/service';
import { endClaim } from '../claims/holding';
import { refuseTargetAsBranch } from '../claims/work';
import type { Actor, Context } from '../context';
import { refuseUnread } from '../messages/receive';
import { standingRejection } from '../reviews/rounds';
import { changeTasks, remember, type Change } from '../tasks/change';
import { reopenTask } from '../tasks/reopen';
import { newTask, type TaskRecord } from '../tasks/task';
import { cancelFix, liveFix } from '../tasks/withdraw';
import { enqueue, forgetFailures, forgetGates, isQueued, refuseWithheld } from './enqueue';
import { isLanding, leaveQueue } from './leave';

export interface Submission {
  project: string;
  branches: string[];
  title?: string;
  priority?: number;
  target?: string;
}

const FETCH_TIMEOUT_MS = 120_000;

export async function submitBranches(
  context: Context,
  caller: Caller,
  actor: Actor,
  submission: Submission,
): Promise<TaskRecord[]> {
  const { store, peers, findProject } = context;
  const { branches, title, priority } = submission;
  const project = await findProject(actor.cluster, submission.project);
  const [projectId, target] = [project.id, submission.target ?? project.target];
  const seen = new Set<string>();
  for (const branch of branches) {
    refuseTargetAsBranch(branch, target, 'branches');
    if (seen.has(branch))
      throw new InvalidInputError(`branches names "${branch}" twice`, { field: 'branches' });
    seen.add(branch);
  }

  const requests = actor.request ? branches.map((_, index) => `${present(actor.request)}/${index}`) : [];
  const inOrder = (tasks: TaskRecord[]) => {
    const byRequest = new Map(
      tasks.flatMap((task) => (task.requests ?? []).map((request) => [request, task] as const)),
    );
    return requests.flatMap((request) => byRequest.get(request) ?? []);
  };
  // Looked for before the fetch too: by now the branches may have landed and been deleted.
  const earlier = await store.tasks.find({ requests: { $in: requests } }).toArray();
  if (earlier.length > 0) return inOrder(earlier);
  const { works } = await peers(actor.cluster).mirror.pinBranches(
    { projectId, target, branches },
    { timeoutMs: FETCH_TIMEOUT_MS },
  );
  const offered = branches.map((name, index) => ({ name, ...present(works[index]) }));

  return changeTasks(store, actor, async (change) => {
    const repeated = await change.find({ requests: { $in: requests } });
    if (repeated.length > 0) return inOrder(repeated);
    const ofBranches = await change.find({
      projectId,
      branch: { $in: branches },
      originCommit: { $exists: true },
      status: { $in: ['open', 'in_progress', 'review', 'deferred'] },
      fixes: { $exists: false },
    });
    // After a rejection with no fix task, the branch's author answers it with a newer commit.
    for (const task of hasRole(caller, 'operator') ? ofBranches : []) {
      const rejected =
        task.status === 'deferred' && task.merge?.status === 'rejected' && standingRejection(task);
      const isAnswered =
        rejected && offered.some((it) => it.name === task.branch && it.commit !== rejected.commit);
      if (isAnswered && task.merge?.target === target) await reopenTask(change, task);
    }
    await refuseWithheld(change, projectId, offered);
    const unfinished = ofBranches.filter(({ status }) => status !== 'deferred');

    const tasks: TaskRecord[] = [];
    for (const [index, work] of offered.entries()) {
      const sameBranch = unfinished.filter(
        (task) =>
          task.branch === work.name && (task.merge?.target ?? task.target ?? project.target) === target,
      );
      const known = await pickTask(change, sameBranch, work);
      const task =
        known ??
        change.add(
          newTask({
            cluster: actor.cluster,
            projectId,
            priority,
            createdBy: actor.name,
            runId: actor.runId,
            target: submission.target,
            title: title ?? (work.subject.slice(0, 200).trim() || work.name),
          }),
        );
      remember(task, requests[index]);
      tasks.push(task);
      if (isQueued(task) && task.commit === work.commit) continue;

      if (known) await takeOver(change, task, caller);
      // The newer commit may differ only in its message, which a gate may check.
      if (known && task.commit !== work.commit) await forgetGates(change, task, ['passed']);
      Object.assign(task, { branch: work.name, commit: work.commit, originCommit: work.commit });
      task.title = title ?? task.title;
      task.priority = priority ?? task.priority;
      await enqueue(change, task, target, work.commits);
    }
    return tasks;
  });
}

/** The task that a branch continues. One that is past its gate keeps its commit, and a newer one starts a new task. */
async function pickTask(
  change: Change,
  candidates: TaskRecord[],
  work: Work,
): Promise<TaskRecord | undefined> {
  for (const task of candidates) {
    const current = (await liveFix(change, task)) ?? task;
    if (current.merge?.status !== 'awaiting_push' && !(await isLanding(change, current))) return task;
    if (isQueued(task) && task.commit === work.commit) return task;
  }
  return undefined;
}

async function takeOver(change: Change, task: TaskRecord, caller: Caller): Promise<void> {
  const current = (await liveFix(change, task)) ?? task;
  const isOthers =
    current.claim && !current.claim.review
      ? current.claim.tokenId !== caller.tokenId
      : current !== task && isQueued(current);
  if (isOthers && !hasRole(caller, 'operator')) {
    throw new RefusedError(
      `${task.branch ?? ''} belongs to ${current._id}, which ${current.assignee ?? 'another agent'} is working on`,
      {
        reason: 'already_claimed',
      },
    );
  }
  if (current.status === 'in_progress' && !isOthers) refuseUnread(current);
  endClaim(change, task);
  if (task.merge?.status === 'merging') await leaveQueue(change, task);
  await cancelFix(change, task, `${task._id} was submitted again`);
  await forgetFailures(change, task);
  delete task.fixId;
  delete task.fixRounds;
}
