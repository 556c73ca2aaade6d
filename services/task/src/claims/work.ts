import { InvalidInputError } from '@steward/api';
import type { Work } from '@steward/api/internal/git/v1/mirror';
import type { Context } from '../context';
import { enqueue, refuseWithheld } from '../queue/enqueue';
import { spendFixRound } from '../queue/fixes';
import type { Change } from '../tasks/change';
import { closeAsDone } from '../tasks/close';
import type { TaskRecord } from '../tasks/task';
import { withholdIfRejected } from '../tasks/withdraw';

/** What a claim has produced, as the git service found it. */
export interface Delivery {
  target: string;
  work?: Work;
  /** Set when the work is the tip of this branch of the origin. */
  originBranch?: string;
}

async function targetOf({ findProject }: Context, task: TaskRecord): Promise<string> {
  return task.target ?? (await findProject(task.cluster, task.projectId)).target;
}

export function refuseTargetAsBranch(branch: string, target: string, field: string): void {
  if (branch !== target) return;
  throw new InvalidInputError(`"${branch}" is the target itself. Put the work on a branch of its own.`, {
    field,
  });
}

export async function findDelivery(context: Context, task: TaskRecord, branch?: string): Promise<Delivery> {
  const { projectId, _id: taskId, fence } = task;
  const { mirror } = context.peers(task.cluster);
  const target = await targetOf(context, task);
  if (branch === undefined) {
    return {
      target,
      ...(await mirror.inspectWork({ projectId, target, taskId, fence, fallbackCommit: task.commit })),
    };
  }
  refuseTargetAsBranch(branch, target, 'branch');
  const { works } = await mirror.pinBranches(
    { projectId, target, branches: [branch] },
    { timeoutMs: 120_000 },
  );
  // No claim has the fence 0, so this inspects the branch's tip and not what was pushed under the claim.
  const tip = { projectId, target, taskId, fence: 0, fallbackCommit: works[0]?.commit };
  return { target, ...(await mirror.inspectWork(tip)), originBranch: branch };
}

export function adopt(task: TaskRecord, { work, originBranch }: Delivery, agent: string): void {
  if (!work) return;
  task.commit = work.commit;
  if (originBranch) {
    task.branch = originBranch;
    task.originCommit = work.commit;
  }
  task.branch ??= branchFor(task, agent);
}

export function branchFor({ _id, title }: TaskRecord, agent: string): string {
  const words = title
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['task'];
  return `agent/${agent}/${_id}-${words.join('-').slice(0, 40).replace(/-$/, '')}`;
}

/** Sends a finished task to the queue, or closes it if it has nothing to land. Its claim has ended. */
export async function deliver(
  change: Change,
  task: TaskRecord,
  delivery: Delivery,
  agent: string,
): Promise<void> {
  const { work, target } = delivery;
  task.assignee = agent;
  if (!task.history.some(({ action }) => action === 'completed')) change.emit(task, 'task_completed');
  change.record(task, 'completed', task.summary, agent);

  if (task.fixes && work?.commit === task.fixFrom && !task.commitMessage && !task.changeOptional)
    return spendFixRound(change, task, 'changed nothing');
  adopt(task, delivery, agent);
  // A fix that leaves nothing to land still goes to the queue, which closes its root with it.
  if (!work || !(work.differs || task.fixes)) {
    await closeAsDone(change, task, 'finish', 'it changed nothing');
    return withholdIfRejected(change, task);
  }
  await refuseWithheld(change, task.projectId, [{ name: task.branch ?? task._id, commits: work.commits }]);
  await enqueue(change, task, target, work.commits);
}

/** The task's record is the truth, and its branch only follows, so a failure here loses nothing. */
export async function syncBranch({ peers, log }: Context, task: TaskRecord): Promise<void> {
  if (!task.commit || task.originCommit) return;
  const stored = task.resolution ? {} : { branch: task.branch, commit: task.commit };
  await peers(task.cluster)
    .mirror.syncBranch({ projectId: task.projectId, taskId: task._id, ...stored })
    .catch((err: unknown) => log.warn({ err, taskId: task._id }, 'a task branch was not updated'));
}
