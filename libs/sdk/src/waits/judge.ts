import type { Task } from '@steward/api/task/v1/task';
import type { WaitProblem } from './contract';

export interface Judgement {
  over: boolean;
  /** One for each awaited id. */
  tasks: Task[];
  unfinished: Task[];
  problems: WaitProblem[];
  /** Tasks that bear on the wait and are not watched yet. */
  missing: string[];
}

/** Reads the watched tasks as they are at one moment. */
export type Judge = (known: ReadonlyMap<string, Task>) => Judgement;

/** How a task had ended when the wait did. Completes a sentence that begins with the task. */
function describeState(task: Task): string {
  const because = (reason: string | undefined) => (reason ? `: ${reason}` : '');
  if (task.status === 'deferred') return `is deferred${because(task.deferredReason)}`;
  if (task.resolution === 'cancelled') return 'is cancelled';
  if (task.status === 'closed') return `is closed as ${task.resolution ?? 'done'}`;
  if (task.status === 'review')
    return `is in review (${task.mergeStatus ?? 'pending'})${because(task.mergeDetail)}`;
  return 'has not finished';
}

export function problemWith(task: Task, cause = task): WaitProblem {
  const behind = cause === task ? '' : `is behind ${cause.id} (${JSON.stringify(cause.title)}), which `;
  return {
    taskId: task.id,
    causeId: cause.id,
    message: `${task.id} (${JSON.stringify(task.title)}) ${behind}${describeState(cause)}`,
  };
}
