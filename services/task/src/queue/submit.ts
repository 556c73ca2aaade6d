import { InvalidInputError, PermissionDeniedError, present, RefusedError } from '@steward/api';
import type { Project } from '@steward/api/git/v1/project';
import type { Pull, Work } from '@steward/api/internal/git/v1/mirror';
import { hasRole, type Caller } from '@steward/service';
import { endClaim } from '../claims/holding';
import { refuseTargetAsBranch } from '../claims/work';
import type { Actor, Context } from '../context';
import { refuseUnread } from '../messages/receive';
import { pullFieldsOf } from '../pull-requests/own/record';
import { bindPull, branchOf, releaseEnded, tasksOfPull } from '../pull-requests/own/take';
import { standingRejection } from '../reviews/rounds';
import { changeTasks, remember, type Change } from '../tasks/change';
import { reopenTask } from '../tasks/reopen';
import { newTask, type TaskRecord } from '../tasks/task';
import { cancelFix, liveFix } from '../tasks/withdraw';
import { enqueue, forgetFailures, forgetGates, isQueued, refuseWithheld } from './enqueue';
import { isLanding, leaveQueue } from './leave';
import { inQueue, queued } from './queue';

export interface Submission {
  project: string;
  branches: string[];
  title?: string;
  priority?: number;
  target?: string;
  fix?: boolean;
}

type Offer = Work & { name: string };
type Submitter = Pick<Caller, 'role'> & Partial<Pick<Caller, 'tokenId'>>;

const FETCH_TIMEOUT_MS = 120_000;

export async function submitBranches(
  context: Context,
  caller: Caller,
  actor: Actor,
  submission: Submission,
): Promise<TaskRecord[]> {
  const { store, peers, findProject } = context;
  const { branches } = submission;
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
    { projectId, target, branches, anyTarget: submission.target === undefined },
    { timeoutMs: FETCH_TIMEOUT_MS },
  );
  const offered = branches.map((name, index) => ({ name, ...present(works[index]) }));

  return changeTasks(store, actor, async (change) => {
    const repeated = await change.find({ requests: { $in: requests } });
    if (repeated.length > 0) return inOrder(repeated);
    return submitWorks(change, project, caller, offered, submission, requests);
  });
}

/** Puts pinned branches and pull requests in the queue, and returns a task for each. */
export async function submitWorks(
  change: Change,
  project: Project,
  caller: Submitter,
  works: Offer[],
  submission: Omit<Submission, 'project' | 'branches'>,
  requests: string[] = [],
): Promise<TaskRecord[]> {
  const { title, priority, fix = false } = submission;
  const projectId = project.id;
  const offered = works.map((work) => ({
    ...work,
    name: work.pull ? branchOf(work.pull) : work.name,
    target: work.pull?.target ?? submission.target ?? project.target,
  }));
  refuseMisuse(offered, caller, fix);
  const ofBranches = await change.find({
    projectId,
    branch: { $in: offered.map(({ name }) => name) },
    originCommit: { $exists: true },
    status: { $in: ['open', 'in_progress', 'review', 'deferred'] },
    fixes: { $exists: false },
  });
  // After a rejection with no fix task, the branch's author answers it with a newer commit.
  for (const task of hasRole(caller, 'operator') ? ofBranches : []) {
    const rejected =
      task.status === 'deferred' && task.merge?.status === 'rejected' && standingRejection(task);
    const isAnswered =
      rejected &&
      offered.some(
        (it) => it.name === task.branch && it.commit !== rejected.commit && it.target === task.merge?.target,
      );
    if (isAnswered) await reopenTask(change, task);
  }
  for (const { pull, commits } of offered) if (pull) await releaseEnded(change, projectId, commits);
  // Otherwise two submissions of one branch could each make a task.
  await change.lockProject(projectId);
  await refuseWithheld(change, projectId, offered);

  const tasks: TaskRecord[] = [];
  for (const [index, work] of offered.entries()) {
    const { pull, target } = work;
    const earlier = pull ? await tasksOfPull(change, projectId, pull) : [];
    const isOpenHere = (task: TaskRecord) =>
      task.status !== 'closed' &&
      task.status !== 'deferred' &&
      (task.merge?.target ?? task.target ?? project.target) === target;
    const ofPull = earlier.filter(isOpenHere);
    if (pull?.own) {
      tasks.push(ofPull[0] ?? refuseOwn(pull));
      continue;
    }
    const sameBranch = ofBranches.filter(
      (task) => task.branch === work.name && isOpenHere(task) && !(task.pull && (pull ?? !task.pull.own)),
    );
    // Its very commit may be in the queue under another name, where it could only wait for this.
    const twins =
      pull && !pull.fork
        ? await change.find({ ...inQueue({ projectId, target }, queued), commit: work.commit })
        : [];
    const known = await pickTask(
      change,
      [...ofPull, ...sameBranch, ...twins.filter((it) => !it.pull && !it.fixes)],
      work,
    );
    const task =
      known ??
      change.add(
        newTask({
          cluster: change.actor.cluster,
          projectId,
          priority,
          createdBy: change.actor.name,
          runId: change.actor.runId,
          target: target === project.target ? submission.target : target,
          title: title ?? (work.subject.slice(0, 200).toWellFormed().trim() || work.name),
        }),
      );
    remember(task, requests[index]);
    tasks.push(task);
    if (pull) bindPull(task, work, earlier, fix);
    if (isQueued(task) && task.commit === work.commit) {
      if (pull) Object.assign(task.merge, pullFieldsOf(task));
      continue;
    }

    if (known) await takeOver(change, task, caller);
    // The newer commit may differ only in its message, which a gate may check.
    if (known && task.commit !== work.commit) await forgetGates(change, task, ['passed']);
    Object.assign(task, { branch: work.name, commit: work.commit, originCommit: work.commit });
    task.title = title ?? task.title;
    task.priority = priority ?? task.priority;
    await enqueue(change, task, target, work.commits);
  }
  return tasks;
}

function refuseMisuse(offered: Offer[], caller: Submitter, fix: boolean): void {
  const numbers = offered.flatMap(({ pull }) => pull?.number ?? []);
  const twice = numbers.find((number, index) => numbers.indexOf(number) < index);
  if (twice !== undefined)
    throw new InvalidInputError(`branches names the pull request #${twice} twice`, { field: 'branches' });
  if (hasRole(caller, 'operator')) return;
  if (fix) throw new PermissionDeniedError("only an operator can let agents push to a person's branch");
  if (offered.some(({ pull }) => pull?.fork))
    throw new PermissionDeniedError('only an operator can submit a pull request from a fork');
}

function refuseOwn({ url = '' }: Pull): never {
  throw new RefusedError(
    `Steward opened ${url} itself, so it cannot be submitted. Reopen its task instead.`,
    {
      reason: 'own_pull_request',
    },
  );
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

async function takeOver(change: Change, task: TaskRecord, caller: Submitter): Promise<void> {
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
