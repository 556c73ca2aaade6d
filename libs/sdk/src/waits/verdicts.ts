import { present } from '@steward/api';
import type { Task } from '@steward/api/task/v1/task';
import { problemWith, type Judge } from './judge';

const final = ['merged', 'conflict', 'test_failed', 'rejected', 'failed', 'awaiting_approval'];

export const firstVerdicts = (ids: string[]) => verdicts(ids, [...final, 'awaiting_push']);
export const pushOutcomes = (ids: string[]) => verdicts(ids, final);

function verdicts(ids: string[], mergeStatuses: string[]): Judge {
  const decided = new Map<string, Task>();
  const isDecided = ({ status, mergeStatus = '', heldBy }: Task) =>
    status === 'closed' ||
    status === 'deferred' ||
    mergeStatuses.includes(mergeStatus) ||
    heldBy !== undefined;

  return (known) => {
    const tasks = ids.map((id) => decided.get(id) ?? present(known.get(id)));
    for (const task of tasks) if (isDecided(task)) decided.set(task.id, task);
    const unfinished = tasks.filter(({ id }) => !decided.has(id));
    const problems = [...decided.values()]
      .filter(({ mergeStatus }) => mergeStatus !== 'merged')
      .map((task) => problemWith(task));
    return { over: unfinished.length === 0, tasks, unfinished, problems, missing: [] };
  };
}
