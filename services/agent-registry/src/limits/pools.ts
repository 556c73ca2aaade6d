import { NotFoundError, RefusedError, suggest } from '@steward/api';
import type { Pool } from '@steward/api/agent_registry/v1/limit';
import { newEvent } from '@steward/service';
import type { PoolRecord } from '../records';
import type { Store } from '../store';

export async function setPool(
  store: Store,
  cluster: string,
  name: string,
  maxSessions: number,
): Promise<void> {
  await store.pools.updateOne(
    { _id: `${cluster}/${name}` },
    { $set: { cluster, name, maxSessions }, $push: { outbox: newEvent('limits_changed', { cluster }) } },
    { upsert: true },
  );
  store.relay.wake();
}

export async function listPools(store: Store, cluster: string): Promise<Pool[]> {
  const pools = await store.pools.find({ cluster }).sort({ name: 1 }).toArray();
  return Promise.all(
    pools.map(async ({ name, maxSessions }) => ({
      name,
      maxSessions,
      runningSessions: (await takenPlaces(store, cluster, name)).length,
    })),
  );
}

export function takenPlaces(store: Store, cluster: string, pool: string): Promise<(number | undefined)[]> {
  return store.sessions.distinct('poolSlot', { cluster, pool, running: true, poolSlot: { $exists: true } });
}

export async function findPool(store: Store, cluster: string, name: string): Promise<PoolRecord> {
  const pool = await store.pools.findOne({ cluster, name });
  if (pool) return pool;
  const names = await store.pools.distinct('name', { cluster });
  throw new NotFoundError(`no pool is called "${name}". ${suggest(name, names)}`, { field: 'pool' });
}

export async function removePool(store: Store, cluster: string, name: string): Promise<void> {
  const { _id } = await findPool(store, cluster, name);
  const member = await store.agents.findOne({ cluster, pool: name });
  if (member) {
    throw new RefusedError(
      `${member.name} belongs to the pool ${name}. Take it out with: steward agent set ${member.name} --pool ""`,
      { reason: 'in_use' },
    );
  }
  await store.pools.deleteOne({ _id });
}
