import { inTransaction } from '@steward/service';
import type { ClientSession } from 'mongodb';
import type { Context, Scope } from './context';
import type { LockRecord } from './store';

export type Outcome =
  | { outcome: 'changed'; locks: LockRecord[] }
  /** Nothing was written, because these records are in the way. */
  | { outcome: 'blocked'; locks: LockRecord[] };

/** Applies a rule to a project's locks as if no other ran at the same time, once for each request. */
export async function changeLocks(
  { store, bus, serially }: Context,
  scope: Scope,
  request: string | undefined,
  rule: (session: ClientSession) => Promise<Outcome>,
): Promise<Outcome> {
  const result = await serially(scope.projectId, () =>
    inTransaction(store.db, async (session): Promise<Outcome> => {
      const earlier = request && (await store.requests.findOne({ _id: request }, { session }));
      if (earlier) return { outcome: 'changed', locks: earlier.locks };
      const applied = await rule(session);
      if (applied.outcome === 'blocked') return applied;
      await store.projects.updateOne(
        { _id: scope.projectId },
        { $inc: { version: 1 } },
        { upsert: true, session },
      );
      if (request)
        await store.requests.insertOne({ _id: request, locks: applied.locks, at: new Date() }, { session });
      return applied;
    }),
  );
  if (result.outcome === 'changed') await bus.hint('locks', scope);
  return result;
}
