import { UnavailableError } from '@steward/api';
import type { ClientSession } from 'mongodb';
import type { Store } from '../store';
import type { IssueRecord } from './record';

/** A lease can run out under a process that is frozen, so a write still holds only if it is the first since the read. */
export async function saveIssue(
  store: Store,
  record: IssueRecord,
  session?: ClientSession,
): Promise<IssueRecord> {
  const { _id, version } = record;
  const next = { ...record, version: version + 1 };
  const { matchedCount } = await store.issues.replaceOne({ _id, version }, next, { session });
  if (matchedCount === 0) throw new UnavailableError(`issue ${record.number} was changed by another look`);
  return next;
}
