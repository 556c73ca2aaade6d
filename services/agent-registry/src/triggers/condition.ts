import { isPublicEvent, publicEvents } from '@steward/api';
import { Task } from '@steward/api/task/v1/task';
import { conditionProblem as problemIn, evaluate, type Bindings, type CelInput } from '@steward/condition';

const taskFields =
  'id title description status resolution priority assignee branch mergeStatus tags files planId fixes attempts resumeCount createdBy'.split(
    ' ',
  ) as (keyof Task)[];

/** A field that is not set reads as empty text, so that no condition fails for lack of one. */
function bind(type: string, data: Record<string, string>, task: Task | undefined): Bindings {
  const unset = isPublicEvent(type) ? publicEvents[type].map((name) => [name, ''] as const) : [];
  const valueOf = (value: unknown) => (typeof value === 'number' ? BigInt(value) : (value ?? '')) as CelInput;
  return {
    event: new Map<string, CelInput>([...unset, ...Object.entries(data), ['type', type]]),
    ...(task && { task: new Map<string, CelInput>(taskFields.map((name) => [name, valueOf(task[name])])) }),
  };
}

/** Undefined if the condition holds, and otherwise why not. */
export function whyUnmet(
  condition: string,
  { type, data }: { type: string; data: Record<string, string> },
  task: Task | undefined,
): string | undefined {
  const result = evaluate(condition, bind(type, data, task));
  if (result === true) return undefined;
  return result ? `could not be worked out: ${result.error}` : 'was false';
}

export function conditionProblem(condition: string, event: string): string | undefined {
  const hasTask = !isPublicEvent(event) || publicEvents[event].includes('taskId');
  return problemIn(condition, {
    sample: bind(event, {}, hasTask ? Task.fromPartial({}) : undefined),
    example: 'task.priority <= 2',
    explainMissing: (name) => (name === 'task' ? `${event} is about no task.` : undefined),
    open: isPublicEvent(event) ? undefined : 'event',
  });
}
