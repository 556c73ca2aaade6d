import type { ListLocksResponse } from '@steward/api/lock/v1/lock';
import type { Context } from './context';
import { toLock, withClaims } from './holders';
import { findOverlapping } from './overlapping';
import { lockId, type LockRecord, type Store, type Scope } from './store';

export interface Listing {
  taskId?: string;
  paths: string[];
  pageSize: number;
  /** The last path of the page before. */
  pageToken: string;
}

export async function listLocks(
  context: Context,
  scope: Scope,
  listing: Listing,
): Promise<ListLocksResponse> {
  const records = await readRecords(context.store, scope, listing);
  const page = records.slice(0, listing.pageSize);
  return {
    locks: (await withClaims(context, scope, page)).map(({ record, claim }) => toLock(record, claim)),
    nextPageToken: (records.length > page.length && page.at(-1)?.path) || '',
  };
}

/** In order, with at least one more than a page if there are more. */
async function readRecords(store: Store, scope: Scope, listing: Listing): Promise<LockRecord[]> {
  const { taskId, paths, pageSize, pageToken } = listing;
  if (paths.length > 0) {
    return (await findOverlapping(store, scope, paths))
      .filter((record) => record.path > pageToken && (!taskId || record.taskId === taskId))
      .sort((a, b) => (a.path < b.path ? -1 : 1));
  }
  // "0" is the character after "/".
  const _id = { $gt: lockId(scope.projectId, pageToken), $lt: `${scope.projectId}0` };
  return store.locks
    .find(
      { ...scope, _id, taskId },
      { hint: taskId ? 'task' : { _id: 1 }, sort: { _id: 1 }, limit: pageSize + 1 },
    )
    .toArray();
}
