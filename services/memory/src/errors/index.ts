import { expireRecords, outboxIndex, type Migration, type ServiceParts } from '@steward/service';
import type { Context } from '../context';
import { indexHandledRequests } from '../once';
import { errorsOf } from './groups';
import { errorEndpoint } from './rpc';

export const errorIndexes: Migration = {
  description: 'index errors',
  up: (db) =>
    Promise.all([
      errorsOf(db).createIndexes([
        { key: { projectId: 1, fingerprint: 1 }, unique: true },
        { key: { projectId: 1, rank: -1 } },
        outboxIndex,
      ]),
      indexHandledRequests(db),
    ]),
};

const resolved = { status: 'resolved' } as const;

export const resolvedIndex: Migration = {
  description: 'index resolved errors for retention',
  up: (db) => errorsOf(db).createIndexes([{ key: { lastSeenAt: 1 }, partialFilterExpression: resolved }]),
};

export function errorParts(context: Context): ServiceParts {
  const rule = {
    began: 'firstSeenAt',
    ended: 'lastSeenAt',
    among: resolved,
    bulky: ['occurrences'],
  } as const;
  return {
    endpoints: [errorEndpoint(context)],
    start: () => expireRecords(context.runtime, errorsOf(context.db), rule),
  };
}
