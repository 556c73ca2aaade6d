import { randomUUID } from 'node:crypto';
import { present } from '@steward/api';
import { coalesce, isDuplicate } from '@steward/service';
import type { Store } from '../store';
import { summaryProjection, type TaskRecord } from '../tasks/task';
import { claimWrite, tryClaim, type Claimant } from './claim';

/** Claims a project's first ready task. Undefined if none is ready. */
export type ClaimNext = (claimant: Claimant) => Promise<TaskRecord | undefined>;

interface Waiter {
  claimant: Claimant;
  result?: Promise<TaskRecord | undefined>;
}

/**
 * Callers that all write to the first ready task lose to each other and start over, which is many
 * times slower than claiming different ones. So those that arrive during a write share the next.
 */
export function nextClaimer(store: Store): ClaimNext {
  const lines = new Map<string, { waiting: Waiter[]; serve: () => Promise<void> }>();

  async function serve(waiters: Waiter[]): Promise<void> {
    const claimed =
      waiters.length > 1
        ? await claimTogether(
            store,
            waiters.map(({ claimant }) => claimant),
          )
        : [];
    for (const [index, waiter] of waiters.entries()) {
      const task = claimed[index];
      // Whoever is alone, was beaten by another replica or repeats a request has a write to itself.
      waiter.result = task ? Promise.resolve(task) : tryClaim(store, waiter.claimant);
    }
    await Promise.allSettled(waiters.map(({ result }) => present(result)));
  }

  function lineOf(projectId: string) {
    const waiting: Waiter[] = [];
    const line = lines.get(projectId) ?? { waiting, serve: coalesce(() => serve(waiting.splice(0))) };
    lines.set(projectId, line);
    return line;
  }

  return async (claimant) => {
    // The request is how a claim is told to be this caller's.
    const waiter: Waiter = { claimant: { ...claimant, request: claimant.request ?? randomUUID() } };
    const line = lineOf(claimant.projectId);
    line.waiting.push(waiter);
    await line.serve();
    return waiter.result;
  };
}

/** Offers the first ready tasks to the claimants in order. Each claim is still one atomic write. */
async function claimTogether(store: Store, claimants: Claimant[]): Promise<(TaskRecord | undefined)[]> {
  const { cluster, projectId } = present(claimants[0]);
  const ids = await store.tasks
    .find(
      { cluster, projectId, ready: true },
      { sort: { rank: 1 }, hint: 'ready', limit: claimants.length, projection: { _id: 1 } },
    )
    .map(({ _id }) => _id)
    .toArray();
  if (ids.length === 0) return [];

  const writes = ids.map((id, index) => ({ updateOne: claimWrite(present(claimants[index]), id) }));
  await store.tasks.bulkWrite(writes, { ordered: false }).catch((error: unknown) => {
    if (!isDuplicate(error, 'requests')) throw error;
  });

  const [tasks] = await Promise.all([
    store.tasks.find({ _id: { $in: ids } }, { projection: summaryProjection }).toArray(),
    store.claimsChanged({ cluster, projectId }),
  ]);
  const byRequest = new Map(tasks.map((task) => [task.claim?.request, task]));
  return claimants.map(({ request }) => byRequest.get(request));
}
