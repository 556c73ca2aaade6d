import type { Claim } from '@steward/api/internal/task/v1/claim';
import type { Lock } from '@steward/api/lock/v1/lock';
import type { Context } from './context';
import { holderOf, isSameHolder, type Holder, type LockRecord, type Scope, type Store } from './store';

export function toLock({ path, acquiredAt }: LockRecord, claim: Claim): Lock {
  const { projectId, taskId, taskTitle, agent, fence, expiresAt } = claim;
  return { path, projectId, taskId, taskTitle, agent, fence, acquiredAt, expiresAt };
}

/**
 * Pairs each record whose claim is in force with that claim, and deletes the locks of the others. The
 * records must have been read first: a claim that is missing after that has ended for good.
 */
export async function withClaims<Held extends Holder>(
  { store, peers }: Context,
  { cluster, projectId }: Scope,
  records: Held[],
): Promise<{ record: Held; claim: Claim }[]> {
  if (records.length === 0) return [];
  const taskIds = [...new Set(records.map(({ taskId }) => taskId))];
  const { claims } = await peers(cluster).claims.listClaims({ projectId, taskIds });
  const byTask = new Map(claims.map((claim) => [claim.taskId, claim]));

  const ended = new Map<string, Holder>();
  const live = records.flatMap((record) => {
    const claim = byTask.get(record.taskId);
    if (claim && isSameHolder(claim, record)) return [{ record, claim }];
    ended.set(JSON.stringify(holderOf(record)), holderOf(record));
    return [];
  });
  if (ended.size > 0) await deleteLocksOf(store, cluster, [...ended.values()]);
  return live;
}

export async function deleteLocksOf(store: Store, cluster: string, holders: Holder[]): Promise<void> {
  await store.locks.bulkWrite(holders.map((holder) => ({ deleteMany: { filter: { cluster, ...holder } } })));
}

/** Deletes the records of claims whose end was missed. They block nobody, and only take up room. */
export async function sweepLocks(context: Context): Promise<void> {
  const projects = context.store.locks.aggregate<{ _id: Scope; holders: Holder[] }>([
    {
      $group: {
        _id: { cluster: '$cluster', projectId: '$projectId' },
        holders: { $addToSet: { taskId: '$taskId', fence: '$fence', term: '$term' } },
      },
    },
  ]);
  for (const { _id: scope, holders } of await projects.toArray()) await withClaims(context, scope, holders);
}
