import type { ErrorGroup, Occurrence } from '@steward/api/memory/v1/error';
import { missingRecord, newEvent, newId, serialByKey, type HasOutbox } from '@steward/service';
import type { Db } from 'mongodb';
import type { Context } from '../context';
import { once } from '../once';
import { identify } from './fingerprint';

export const sources = ['agent', 'gate', 'workflow'] as const;
export const statuses = ['open', 'acknowledged', 'resolved'] as const;

export interface ErrorRecord extends HasOutbox, Omit<ErrorGroup, 'id'> {
  cluster: string;
  status: (typeof statuses)[number];
  /** Sorts by when it was last seen. */
  rank: string;
}

type Report = Pick<ErrorRecord, 'cluster' | 'projectId' | 'source'> &
  Omit<Occurrence, 'at'> & { runId?: string };

const KEPT_OCCURRENCES = 10;
/** By group. In a storm of one error, transactions that raced would mostly undo each other. */
const serially = serialByKey();

export const errorsOf = (db: Db) => db.collection<ErrorRecord>('errors');
export const toErrorGroup = (record: ErrorRecord): ErrorGroup => ({ ...record, id: record._id });

export async function getError(db: Db, cluster: string, id: string): Promise<ErrorRecord> {
  return (await errorsOf(db).findOne({ cluster, _id: id })) ?? missingRecord(db, 'error', cluster, id);
}

/** Returns the id of the report's group. */
export async function recordError({ db, relay }: Context, report: Report, request?: string): Promise<string> {
  const { cluster, projectId, source, runId: _, ...occurrence } = report;
  const { fingerprint, culprit } = identify(report);
  const count = () =>
    once(db, request, async (session) => {
      const at = new Date();
      const known = await errorsOf(db).findOne(
        { cluster, projectId, fingerprint },
        { session, projection: { status: 1 } },
      );
      const _id = known?._id ?? newId('e');
      const recurs = known?.status === 'resolved';
      const { message, taskId } = occurrence;
      await errorsOf(db).updateOne(
        { _id, cluster, projectId, fingerprint },
        {
          $setOnInsert: { source, message, culprit, firstSeenAt: at },
          $set: {
            status: known && !recurs ? known.status : 'open',
            lastSeenAt: at,
            rank: `${at.toISOString()}/${_id}`,
          },
          $inc: { count: 1, reopenedCount: recurs ? 1 : 0 },
          $push: {
            occurrences: { $each: [{ ...occurrence, at }], $position: 0, $slice: KEPT_OCCURRENCES },
            outbox: newEvent('error_recorded', report, { errorId: _id, source, ...(taskId && { taskId }) }),
          },
        },
        { session, upsert: true },
      );
      return _id;
    });
  const id = await serially(`${projectId}/${fingerprint}`, count);
  relay.wake();
  return id;
}

export async function setStatus(
  db: Db,
  { _id }: ErrorRecord,
  status: ErrorRecord['status'],
  request?: string,
): Promise<void> {
  await once(db, request, async (session) => {
    await errorsOf(db).updateOne({ _id }, { $set: { status } }, { session });
  });
}
