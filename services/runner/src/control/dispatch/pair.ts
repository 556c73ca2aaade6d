import type { FreeWorker } from '@steward/api/internal/agent_registry/v1/session';
import type { ReadyTask } from '@steward/api/internal/task/v1/work';

export interface Pair {
  taskId: string;
  agent: string;
}

/**
 * Gives the first tasks a slot each: with the preferred agent if it has one, else with the worker that
 * shares most of its tags, and otherwise in turn. `pools` has the free slots of each pool.
 */
export function pair(tasks: ReadyTask[], workers: FreeWorker[], pools: Record<string, number>): Pair[] {
  const slots = workers
    .flatMap((worker) => Array.from({ length: worker.free }, (_, round) => ({ ...worker, round })))
    .sort((a, b) => a.round - b.round);
  const left = new Map<string | undefined, number>();
  for (const { pool } of slots)
    left.set(pool, Math.min((left.get(pool) ?? 0) + 1, pool === undefined ? Infinity : (pools[pool] ?? 0)));
  const chosen = tasks.slice(
    0,
    [...left.values()].reduce((sum, free) => sum + free, 0),
  );
  const agents = new Map<ReadyTask, string>();

  function assign(fit: (task: ReadyTask, worker: FreeWorker) => number): void {
    for (const task of chosen.filter((it) => !agents.has(it))) {
      const fits = slots.map((worker) => (left.get(worker.pool) ? fit(task, worker) : 0));
      const best = fits.reduce((most, one) => Math.max(most, one), 0);
      for (const { name, pool } of best > 0 ? slots.splice(fits.indexOf(best), 1) : []) {
        agents.set(task, name);
        left.set(pool, (left.get(pool) ?? 0) - 1);
      }
    }
  }
  assign(({ preferredAgent }, { name }) => Number(name === preferredAgent));
  assign((task, worker) => task.tags.filter((tag) => worker.tags.includes(tag)).length);
  // A worker without tags goes first, which keeps a specialist free for its own kind of task.
  assign((_, worker) => (worker.tags.length === 0 ? 2 : 1));
  return chosen.flatMap((task) => {
    const agent = agents.get(task);
    return agent === undefined ? [] : [{ taskId: task.id, agent }];
  });
}
