import type { Activity } from '@steward/api/internal/task/v1/claim';
import { agentsOf, hasRole, type Caller } from '@steward/service';
import { steward } from '../context';
import type { Store } from '../store';
import { changeTask } from '../tasks/change';
import { getTask } from '../tasks/read';
import type { TaskRecord } from '../tasks/task';
import { orphan } from './losses';
import { findClaim, holdClaim, releaseClaim, sessionStopped, type ClaimReference } from './holding';

export const SWEEP_MS = 1000;
/** A longer gap between sweeps means that the service, its database or the whole machine was down. */
const OUTAGE_MS = 2500;

export const lastProgress = { $max: ['$claim.progressAt', '$updatedAt'] };
const claimed = { 'claim.expiresAt': { $exists: true } };

/** Ends the claims that have run out and the waits that are over. */
export async function sweepClaims(store: Store, now: Date): Promise<void> {
  await grantGrace(store, now);
  const due = { $or: [{ 'claim.expiresAt': { $lt: now } }, { notBefore: { $lt: now } }] };
  for (const { _id, cluster } of await store.tasks.find(due, { projection: { cluster: 1 } }).toArray()) {
    await changeTask(store, steward(cluster), _id, async (task, change) => {
      const { claim } = task;
      if (claim && claim.expiresAt < now) {
        releaseClaim(change, task);
        if (!claim.bySession) task.lapsedClaim = claim;
        change.record(task, 'lease_expired', claim.agent);
        sessionStopped(task);
        await orphan(change, task, `${claim.agent} gave no sign of life, and its claim ran out`);
      } else if (task.notBefore && task.notBefore < now) {
        sessionStopped(task);
        delete task.notBefore;
        if (task.status === 'review') change.emit(task, 'review_wanted');
      }
    });
  }
}

/** Nobody could renew during an outage, so its length is added to every claim. Adding it twice is harmless. */
export async function grantGrace(store: Store, now: Date): Promise<void> {
  const clock = await store.clock.findOne({ _id: 'leases' });
  const gap = now.getTime() - (clock?.sweptAt ?? now).getTime();
  if (gap > OUTAGE_MS) {
    await store.tasks.updateMany(claimed, [
      {
        $set: {
          'claim.expiresAt': { $add: ['$claim.expiresAt', gap] },
          'claim.progressAt': { $min: [now, { $add: [lastProgress, gap] }] },
        },
      },
    ]);
  }
  await store.clock.updateOne(
    { _id: 'leases' },
    { $max: { sweptAt: now } },
    { upsert: true, writeConcern: { w: 1, journal: false } },
  );
}

const renewal = [
  { $set: { 'claim.expiresAt': { $max: ['$claim.expiresAt', { $add: ['$$NOW', '$claim.leaseMs'] }] } } },
];

const progression = [...renewal, { $set: { 'claim.progressAt': '$$NOW' } }];

/** Renews a claim that is in force, in one write. Undefined unless `findClaim` would give the caller such a claim. */
export async function renewHeld(
  store: Store,
  caller: Pick<Caller, 'cluster' | 'role' | 'tokenId'>,
  id: string,
  { agent, fence }: ClaimReference,
): Promise<TaskRecord | undefined> {
  const tokenId = hasRole(caller, 'operator') ? undefined : caller.tokenId;
  const filter = { _id: id, cluster: caller.cluster, fence, 'claim.agent': agent, 'claim.tokenId': tokenId };
  const options = { hint: { _id: 1 }, returnDocument: 'after' } as const;
  return (await store.tasks.findOneAndUpdate({ ...filter, ...claimed }, renewal, options)) ?? undefined;
}

/** Renews one claim, or takes it up again if it has lapsed. */
export async function renewClaim(
  store: Store,
  caller: Caller,
  id: string,
  reference: ClaimReference,
): Promise<TaskRecord> {
  const held = await renewHeld(store, caller, id, reference);
  if (held) return held;
  const seen = await getTask(store, caller.cluster, id);
  findClaim(seen, caller, reference);
  const { fence } = seen;
  return changeTask(
    store,
    caller,
    id,
    (task, change) => void holdClaim(change, task, caller, { ...reference, fence }),
  );
}

/** Renews the claims of agents that have made a call, in one round trip. */
export async function renewClaimsOf(store: Store, cluster: string, activities: Activity[]): Promise<void> {
  const writes = [true, false].flatMap((progress) => {
    const some = activities.filter((it) => Boolean(it.progress) === progress);
    const update = progress ? progression : renewal;
    return Object.values(agentsOf(some, 'claim.tokenId', 'claim.agent')).flatMap((whose) =>
      whose ? { updateMany: { filter: { cluster, ...whose }, update } } : [],
    );
  });
  if (writes.length === 0) return;
  await store.tasks.bulkWrite(
    writes,
    // A crash that loses this write is an outage, which is added to every claim.
    { ordered: false, writeConcern: { w: 1, journal: false } },
  );
}
