import type { ClientSession, Filter } from 'mongodb';
import { findOverlapping, overlapping } from './overlapping';
import type { LockRecord, Scope, Store } from './store';

export type LockTable = Awaited<ReturnType<typeof openTable>>;

/**
 * A project's locks within one transaction. Those around `paths` are read at once, and new ones are written together,
 * since every agent of the project waits for each round trip.
 */
export async function openTable(store: Store, scope: Scope, paths: string[], session: ClientSession) {
  let near = paths.length > 0 ? await findOverlapping(store, scope, paths, session) : [];
  const unwritten: LockRecord[] = [];

  async function write(): Promise<void> {
    if (unwritten.length > 0) await store.locks.insertMany(unwritten.splice(0), { session });
  }

  /** The filter must name a task. */
  async function find(filter: Filter<LockRecord>): Promise<LockRecord[]> {
    await write();
    return store.locks.find(filter, { hint: 'task', session }).toArray();
  }

  return {
    write,
    find,
    /** `some` must be among the paths that it was opened with. */
    overlapping: (some: string[]) => overlapping(near, some),
    add(records: LockRecord[]): void {
      near.push(...records);
      unwritten.push(...records);
    },
    async remove(filter: Filter<LockRecord>): Promise<LockRecord[]> {
      const removed = await find(filter);
      await store.locks.deleteMany(filter, { hint: 'task', session });
      const ids = new Set(removed.map(({ _id }) => _id));
      near = near.filter(({ _id }) => !ids.has(_id));
      return removed;
    },
  };
}
