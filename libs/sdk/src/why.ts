import { limits, present } from '@steward/api';
import type { Why } from '@steward/api/task/v1/why';
import type { Connection } from './connection/connection';

export interface WhyCalls {
  /** The one thing that a task waits for, and a command that would help. */
  explainTask(id: string): Promise<Why>;
  /** The same for several tasks, in order. */
  explainTasks(ids: string[]): Promise<Why[]>;
}

export function whyCalls(api: Connection): WhyCalls {
  async function explainTasks(ids: string[]): Promise<Why[]> {
    const all: Why[] = [];
    for (let at = 0; at < ids.length; at += limits.pageSize)
      all.push(...(await api.why.explainTasks({ ids: ids.slice(at, at + limits.pageSize) })).answers);
    return all;
  }
  return { explainTasks, explainTask: async (id) => present((await explainTasks([id]))[0]) };
}
