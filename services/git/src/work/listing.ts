import { NotFoundError, RefusedError, suggest } from '@steward/api';
import type { Branch } from '@steward/api/git/v1/project';
import type { Task } from '@steward/api/task/v1/task';
import { requireRole, type Caller } from '@steward/service';
import { tryAlone } from '../chain/trial';
import type { ProjectRecord } from '../projects/project';
import type { Context } from '../projects/repositories';
import { deleteTaskBranches, readTaskBranches } from './branches';

export async function findTask(
  { runtime }: Context,
  project: ProjectRecord,
  id: string,
): Promise<Task | undefined> {
  try {
    return (await runtime.peers(project.cluster).tasks.getTask({ id })).task;
  } catch (error) {
    if (error instanceof NotFoundError) return undefined;
    throw error;
  }
}

export async function listBranches(context: Context, project: ProjectRecord): Promise<Branch[]> {
  const { mirror } = await context.repositories.open(project);
  return describe(context, project, await readTaskBranches(mirror));
}

export async function deleteBranch(
  context: Context,
  project: ProjectRecord,
  name: string,
  caller: Caller,
): Promise<Branch | undefined> {
  const { mirror } = await context.repositories.open(project);
  const branches = await readTaskBranches(mirror);
  const branch = branches.find((candidate) => candidate.name === name);
  if (!branch) {
    const names = branches.map((other) => other.name);
    throw new NotFoundError(`no task branch is called "${name}". ${suggest(name, names)}`, { field: 'name' });
  }
  const status = (await findTask(context, project, branch.taskId))?.status;
  if (status !== 'closed')
    requireRole(caller, 'operator', 'deleting the branch of a task that is not closed');
  if (status === 'in_progress' || status === 'review') {
    throw new RefusedError(
      `${name} is in use: its task is ${status === 'review' ? 'in review' : 'in progress'}. Run "steward task cancel ${branch.taskId}" first.`,
      { reason: 'branch_in_use' },
    );
  }
  const [described] = await describe(context, project, [branch]);
  // Only a person may give up work.
  if (caller.role === 'service' && !described?.merged)
    throw new RefusedError(`${name} holds work that has not landed`, { reason: 'branch_in_use' });
  await deleteTaskBranches(mirror, [branch]);
  return described;
}

async function describe(
  context: Context,
  project: ProjectRecord,
  branches: Omit<Branch, 'merged'>[],
): Promise<Branch[]> {
  const origin = await context.repositories.open(project);
  const targets = await Promise.all(
    branches.map(
      async ({ taskId }) => (await findTask(context, project, taskId))?.target ?? project.settings.target,
    ),
  );
  const merged = new Set<object>();
  for (const target of new Set(targets)) {
    const tip = origin.tips().get(target);
    const aimed = branches.filter((_, index) => targets[index] === target);
    const commits = aimed.map(({ commit }) => commit);
    const outcomes = tip ? await tryAlone(origin.mirror, tip, commits) : [];
    for (const [index, branch] of aimed.entries()) if (outcomes[index] === 'empty') merged.add(branch);
  }
  return branches.map((branch) => ({ ...branch, merged: merged.has(branch) }));
}
