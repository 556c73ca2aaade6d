import { PathIndex } from '@steward/paths';
import { allOf, prefixesNear } from '@steward/service';
import type { ClientSession } from 'mongodb';
import type { LockRecord, Store, Scope } from './store';

/** The records that overlap any of these paths, whether or not they are in force. */
export async function findOverlapping(
  store: Store,
  scope: Scope,
  paths: string[],
  session?: ClientSession,
): Promise<LockRecord[]> {
  const near = await store.locks
    .find(allOf(scope, { $or: prefixesNear(paths).map((prefix) => ({ prefix })) }), {
      hint: 'prefix',
      session,
    })
    .toArray();
  return overlapping(near, paths);
}

export function overlapping(records: LockRecord[], paths: string[]): LockRecord[] {
  const wanted = new PathIndex<true>();
  for (const path of paths) wanted.add(path, true);
  return records.filter(({ path }) => wanted.has(path));
}
