import { RefusedError } from '@steward/api';
import type { Pool } from '@steward/api/agent_registry/v1/limit';
import { newEvent } from '@steward/service';
import { unknownName } from '../queries';
import type { Store } from '../store';

type PoolSettings = Pick<Pool, 'name' | 'maxSessions'>;

export async function setPool(store: Store, cluster: string, pool: PoolSettings): Promise<Pool> {
  await store.pools.updateOne(
    { _id: `${cluster}/${pool.name}` },
    { $set: { cluster, ...pool }, $push: { outbox: newEvent('limits_changed', { cluster }) } },
    { upsert: true },
  );
  store.relay.wake();
  return describe(store, cluster, pool);
}

export async function listPools(store: Store, cluster: string): Promise<Pool[]> {
  const pools = await store.pools.find({ cluster }).sort({ name: 1 }).toArray();
  return Promise.all(pools.map((pool) => describe(store, cluster, pool)));
}

async function describe(store: Store, cluster: string, { name, maxSessions }: PoolSettings): Promise<Pool> {
  return { name, maxSessions, runningSessions: (await takenPoolSlots(store, cluster, name)).length };
}

export function takenPoolSlots(store: Store, cluster: string, pool: string): Promise<unknown[]> {
  return store.sessions.distinct('poolSlot', { cluster, pool, running: true, poolSlot: { $exists: true } });
}

export async function requirePool(store: Store, cluster: string, name: string): Promise<void> {
  const names = await store.pools.distinct('name', { cluster });
  if (!names.includes(name)) unknownName('pool', name, names);
}

export async function removePool(store: Store, cluster: string, name: string): Promise<void> {
  await requirePool(store, cluster, name);
  const member = await store.agents.findOne({ cluster, pool: name });
  if (member) {
    throw new RefusedError(
      `${member.name} belongs to the pool ${name}. Take it out with: steward agent set ${member.name} --pool ""`,
      { reason: 'in_use' },
    );
  }
  await store.pools.deleteOne({ cluster, name });
}
