import { releaseDependants } from '../dependencies/dependencies';
import type { Change } from './change';
import { moves, type Mover } from './life';
import type { TaskRecord } from './task';

export function markClosed(
  change: Change,
  task: TaskRecord,
  move: 'finish' | 'close' | 'cancel' | 'land',
  detail: string,
  by?: Mover,
): void {
  change.move(task, move, by);
  task.closedAt = new Date();
  delete task.deferredReason;
  delete task.lapsedClaim;
  const resolution = moves[move].to;
  change.record(task, resolution === 'done' ? 'closed' : resolution, detail);
}

/** Closes a task that has nothing to land, and frees the tasks that come after it. */
export async function closeAsDone(
  change: Change,
  task: TaskRecord,
  move: 'finish' | 'close',
  detail: string,
): Promise<void> {
  markClosed(change, task, move, detail);
  delete task.withheld;
  await releaseDependants(change, [task]);
}
