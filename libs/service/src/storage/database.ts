import { MongoClient, MongoServerError, type ClientSession, type Db } from 'mongodb';
import type { Lifecycle } from '../lifecycle/lifecycle';
import { serialByKey } from '../lifecycle/serial';
import { migrate, type Migration } from './migrations';

const DUPLICATE_KEY = 11000;

/** Each service has a database of its own, `steward_<service>`. An acknowledged write is on disk. */
export async function openDatabase(
  url: string,
  service: string,
  migrations: Migration[],
  lifecycle: Lifecycle,
): Promise<Db> {
  const client = new MongoClient(url, {
    appName: `steward-${service}`,
    writeConcern: { w: 'majority' },
    ignoreUndefined: true,
    serverSelectionTimeoutMS: 5000,
    minHeartbeatFrequencyMS: 100,
  });
  lifecycle.onStop(() => client.close());
  const db = client.db(`steward_${service.replaceAll('-', '_')}`);
  const requirePrimary = async () => {
    const hello = await db.command({ hello: 1 });
    if (!hello.setName) throw new Error('it is not a replica set, which transactions need');
    if (!hello.isWritablePrimary) throw new Error('it has no primary');
  };
  // A client whose first connection fails stays closed, unless it is told to connect again.
  await lifecycle.waitFor('MongoDB', () => client.connect().then(requirePrimary));
  lifecycle.addCheck('MongoDB', requirePrimary);
  await migrate(db, migrations, lifecycle.log);
  return db;
}

const losers = serialByKey();

/**
 * Runs `work` again whenever it loses a race, so `work` must do nothing but use the session. Those that have lost go
 * one at a time: a hundred that all tried again at once would spend the database on losing.
 */
export async function inTransaction<T>(db: Db, work: (session: ClientSession) => Promise<T>): Promise<T> {
  let endTurn: (() => void) | undefined;
  async function attempt(session: ClientSession): Promise<T> {
    endTurn?.();
    endTurn = endTurn
      ? await new Promise(
          (begin) => void losers(db.databaseName, () => new Promise<void>((end) => begin(end))),
        )
      : () => undefined;
    // The driver waits before it tries again, and others need not wait with it.
    return work(session).catch((error: unknown) => {
      endTurn?.();
      throw error;
    });
  }
  try {
    return await db.client.withSession((session) =>
      session.withTransaction(attempt, { readConcern: { level: 'snapshot' } }),
    );
  } finally {
    endTurn?.();
  }
}

/** Whether a write broke a unique index, and if `field` is given, one that covers that field. */
export function isDuplicate(error: unknown, field?: string): boolean {
  if (!(error instanceof MongoServerError) || error.code !== DUPLICATE_KEY) return false;
  return field === undefined || (/ index: (\S+)/.exec(error.message)?.[1]?.includes(`${field}_`) ?? false);
}
