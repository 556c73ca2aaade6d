import { InvalidInputError, limits, NotFoundError, RefusedError } from '@steward/api';
import type { Filter } from 'mongodb';
import type { Change } from '../tasks/change';
import { isSatisfied, type TaskRecord } from '../tasks/task';

export async function blockBy(change: Change, task: TaskRecord, blockerIds: string[]): Promise<void> {
  for (const blocker of await change.getAll(blockerIds, 'after')) {
    if (blocker.projectId !== task.projectId) {
      throw new InvalidInputError(`after names ${blocker._id}, which belongs to another project`, {
        field: 'after',
      });
    }
    if (blocker.fixes) {
      throw new InvalidInputError(
        `after names the fix task ${blocker._id}. Name its root, ${blocker.fixes}.`,
        { field: 'after' },
      );
    }
    // If the blocker closed at this very moment, neither transaction would see the other.
    change.relyOn(blocker);
    task.after.push(blocker._id);
    if (!isSatisfied(blocker)) task.blockedBy.push(blocker._id);
  }
}

export async function addDependency(change: Change, task: TaskRecord, blockerId: string): Promise<void> {
  if (task.after.includes(blockerId)) return;
  if (task.fixes) {
    throw new InvalidInputError(`${task._id} is a fix task, which waits for nothing`, { field: 'id' });
  }
  if (task.status !== 'open' && task.status !== 'deferred') {
    throw new RefusedError(
      `${task._id} is ${task.status}; only an open or deferred task can be made to wait`,
      {
        reason: 'work_under_way',
        field: 'after',
      },
    );
  }
  delete task.lapsedClaim;
  if (task.after.length >= limits.dependencies) {
    throw new InvalidInputError(`after has too many items; the limit is ${limits.dependencies}`, {
      field: 'after',
    });
  }
  // Two new edges can close a cycle that neither would alone.
  await change.lockProject(task.projectId);
  const cycle = await pathBetween(change, blockerId, task._id);
  if (cycle) {
    throw new RefusedError(`that would make a cycle: ${[task._id, ...cycle].join(' after ')}`, {
      reason: 'dependency_cycle',
      field: 'after',
    });
  }
  await blockBy(change, task, [blockerId]);
  change.record(task, 'dependency_added', blockerId);
}

export function removeDependency(change: Change, task: TaskRecord, blockerId: string): void {
  if (!task.after.includes(blockerId)) {
    throw new NotFoundError(`${task._id} does not come after ${blockerId}`, { field: 'after' });
  }
  task.after = task.after.filter((id) => id !== blockerId);
  task.blockedBy = task.blockedBy.filter((id) => id !== blockerId);
  change.record(task, 'dependency_removed', blockerId);
}

/** Call when tasks have closed as merged or done. */
export async function releaseDependants(
  change: Change,
  blockers: TaskRecord[],
  among: Filter<TaskRecord> = {},
): Promise<void> {
  const ids = new Set(blockers.map(({ _id }) => _id));
  for (const task of await change.find({ ...among, after: { $in: [...ids] } })) {
    task.blockedBy = task.blockedBy.filter((id) => !ids.has(id));
  }
}

/** Call when a task that was merged or done is reopened. */
export async function blockDependants(change: Change, blocker: TaskRecord): Promise<void> {
  for (const task of await change.find({ after: blocker._id })) task.blockedBy.push(blocker._id);
}

async function pathBetween(
  { store, session }: Change,
  from: string,
  to: string,
): Promise<string[] | undefined> {
  const reachedFrom = new Map<string, string | undefined>([[from, undefined]]);
  for (let frontier = [from]; frontier.length > 0 && !reachedFrom.has(to);) {
    const tasks = await store.tasks
      .find({ _id: { $in: frontier } }, { projection: { after: 1 }, session })
      .toArray();
    frontier = [];
    for (const { _id, after } of tasks) {
      for (const next of after.filter((id) => !reachedFrom.has(id))) {
        reachedFrom.set(next, _id);
        frontier.push(next);
      }
    }
  }
  if (!reachedFrom.has(to)) return undefined;
  const path: string[] = [];
  for (let id: string | undefined = to; id !== undefined; id = reachedFrom.get(id)) path.push(id);
  return path.reverse();
}
