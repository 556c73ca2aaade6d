import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NotFoundError } from '@steward/api';
import type { Collection, Db, Filter, UpdateFilter } from 'mongodb';
import type { Runtime } from '../lifecycle/service';
import { allOf } from './filters';
import type { Migration } from './migrations';

const DAY_MS = 24 * 3600_000;
const defaults = {
  STEWARD_KEEP_TRANSCRIPTS: 90 * DAY_MS,
  STEWARD_KEEP_LOGS: 30 * DAY_MS,
  STEWARD_KEEP_RECORDS: 180 * DAY_MS,
  STEWARD_KEEP_LFS_COPIES: 30 * DAY_MS,
};
type Setting = keyof typeof defaults;

const SWEEP_MS = 10 * 60_000;
const FILE_SWEEP_MS = 6 * 3600_000;
const BATCH = 200;

/** What was stored from `since` on, and has been over since before `before`, expires. */
interface Period {
  since: Date;
  before: Date;
}

/** Sweeps now and at an interval. A default reaches back only to `defaultsBegan`, and a setting to the beginning. */
function keepSweeping(
  runtime: Runtime,
  { setting, name, everyMs }: { setting: Setting; name: string; everyMs: number },
  defaultsBegan: () => Promise<Date> | Date,
  sweep: (period: Period) => Promise<void>,
): void {
  const chosen = runtime.config.get(setting);
  const keepMs = chosen ?? defaults[setting];
  if (keepMs > Date.now()) return;
  void runtime
    .every(`the retention of ${name}`, Math.min(keepMs, everyMs), async () => {
      const since = chosen === undefined ? await defaultsBegan() : new Date(0);
      await sweep({ since, before: new Date(Date.now() - keepMs) });
    })
    .wake();
}

const startOf = (db: Db) => db.collection<{ _id: 'defaults'; since: Date }>('retention');
const tombstonesOf = (db: Db) => db.collection<{ _id: string; cluster: string }>('expired');

/** A restore of an older backup takes the database back before this step, so all that it brings is spared too. */
export const beginRetention: Migration = {
  description: 'note from when on records expire by default',
  up: (db) => startOf(db).updateOne({ _id: 'defaults' }, { $set: { since: new Date() } }, { upsert: true }),
};

interface Rule<T> {
  /** The fields that say when a record was first stored, and since when it is over. The second needs an index. */
  began: keyof T & string;
  ended: keyof T & string;
  among?: Filter<T>;
  /** Whether something still depends on a record, which is read without the `bulky` fields. */
  isNeeded?: (record: T) => Promise<boolean> | boolean;
  bulky?: readonly (keyof T & string)[];
}

interface Stored {
  _id: string;
  cluster: string;
}

/** `expire` may be given the same records again. Its filter matches those of the batch that are still due. */
function sweepRecords<T extends Stored>(
  runtime: Runtime,
  setting: Setting,
  records: Collection<T>,
  { began, ended, among, isNeeded, bulky = [] }: Rule<T>,
  expire: (batch: Stored[], filter: Filter<T>) => Promise<unknown>,
): void {
  const defaultsBegan = async () => (await startOf(records.db).findOne())?.since ?? new Date();
  const loop = { setting, name: records.collectionName, everyMs: SWEEP_MS };
  keepSweeping(runtime, loop, defaultsBegan, async ({ since, before }) => {
    const due = allOf<T>(
      among,
      { [ended]: { $gte: since, $lt: before } } as Filter<T>,
      since.getTime() > 0 && ({ [began]: { $gte: since } } as Filter<T>),
    );
    const projection = Object.fromEntries(bulky.map((name) => [name, 0]));
    const cursor = records.find<T>(due, { projection, batchSize: BATCH });
    const batch: Stored[] = [];
    const flush = async () => {
      const ids = { _id: { $in: batch.map(({ _id }) => _id) } } as Filter<T>;
      if (batch.length > 0) await expire(batch.splice(0), allOf<T>(ids, due));
    };
    for await (const record of cursor) {
      if (runtime.stopping.aborted) return;
      if (!(await isNeeded?.(record))) batch.push(record);
      if (batch.length === BATCH) await flush();
    }
    await flush();
  });
}

/** Has `replace` put a notice in the place of old records' bulky part. The records stay, marked as `expired`. */
export function expireText<T extends Stored & { expired?: true }>(
  runtime: Runtime,
  setting: Setting,
  records: Collection<T>,
  rule: Rule<T>,
  replace: (due: { ids: string[]; filter: Filter<T>; notice: string }) => Promise<unknown>,
): void {
  const notice = `This was removed, as it is older than ${setting} allows.`;
  const among = allOf<T>({ expired: { $ne: true } } as Filter<T>, rule.among);
  sweepRecords(runtime, setting, records, { ...rule, among }, async (batch, filter) => {
    await replace({ ids: batch.map(({ _id }) => _id), filter, notice });
    await records.updateMany(filter, { $set: { expired: true } } as UpdateFilter<T>);
  });
}

/** Deletes old records, after `removeParts`. Only their ids stay, for `missingRecord`. */
export function expireRecords<T extends Stored>(
  runtime: Runtime,
  records: Collection<T>,
  rule: Rule<T>,
  removeParts?: (ids: string[]) => Promise<unknown>,
): void {
  sweepRecords(runtime, 'STEWARD_KEEP_RECORDS', records, rule, async (batch, filter) => {
    await tombstonesOf(records.db).bulkWrite(
      batch.map(({ _id, cluster }) => ({
        replaceOne: { filter: { _id }, replacement: { cluster }, upsert: true },
      })),
    );
    await removeParts?.(batch.map(({ _id }) => _id));
    await records.deleteMany(filter);
  });
}

/** Throws for an id that has no record, and says whether it once had. */
export async function missingRecord(db: Db, noun: string, cluster: string, id: string): Promise<never> {
  if (!(await tombstonesOf(db).findOne({ _id: id, cluster })))
    throw new NotFoundError(`no ${noun} has the id "${id}"`, { field: 'id' });
  throw new NotFoundError(`the ${noun} ${id} was removed, as it is older than STEWARD_KEEP_RECORDS allows`, {
    field: 'id',
    reason: 'expired',
  });
}

/** For the Git LFS objects under `folder`, where a file's time notes when the default began. */
export function expireLfsCopies(
  runtime: Runtime,
  folder: string,
  sweep: (period: Period) => Promise<void>,
): void {
  const mark = join(folder, 'retention');
  function defaultsBegan(): Date {
    if (!existsSync(mark)) writeFileSync(mark, 'By default, nothing that is older than this file expires.\n');
    return statSync(mark).mtime;
  }
  const loop = {
    setting: 'STEWARD_KEEP_LFS_COPIES',
    name: 'Git LFS objects',
    everyMs: FILE_SWEEP_MS,
  } as const;
  keepSweeping(runtime, loop, defaultsBegan, sweep);
}
