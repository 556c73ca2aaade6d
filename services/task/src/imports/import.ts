import { setTimeout as sleep } from 'node:timers/promises';
import type { ImportProgress } from '@steward/api/task/v1/task';
import { isDuplicate, newId, type EventType } from '@steward/service';
import type { UpdateFilter } from 'mongodb';
import { steward, type Actor } from '../context';
import { releaseDependants } from '../dependencies/dependencies';
import type { ImportRecord } from '../records';
import type { Store } from '../store';
import { changeTasks } from '../tasks/change';
import { isSatisfied, type TaskRecord } from '../tasks/task';
import { BATCH, inBatches } from './batches';
import { removeScratch, stalled } from './scratch';
import { passes } from './stage';

const POLL_MS = 100;
const ABANDONED_AFTER_MS = 30_000;

interface Job {
  actor: Actor;
  projectId: string;
  text: AsyncIterable<string> | Iterable<string>;
  /** Undoes it, unless it has committed. */
  signal: AbortSignal;
  onProgress?: (progress: ImportProgress) => void;
}

/** Returns the import's id, which for a repeated request is the earlier one's. */
export async function importTasks(
  store: Store,
  { actor, projectId, text, signal, onProgress }: Job,
): Promise<string> {
  const { cluster, request } = actor;
  const _id = newId('im', 16);
  const record: ImportRecord = { _id, cluster, projectId, state: 'staging', touchedAt: new Date(), request };
  const earlier = await begin(store, record, signal);
  if (earlier) return earlier;

  const advance = async (update: UpdateFilter<ImportRecord> = {}) => {
    signal.throwIfAborted();
    const { matchedCount } = await store.imports.updateOne(
      { _id, state: 'staging' },
      { ...update, $max: { touchedAt: new Date() } },
    );
    if (matchedCount === 0) throw stalled();
  };
  const report = (progress: ImportProgress) => {
    onProgress?.(progress);
    return advance();
  };
  let made = 0;
  try {
    const pass = passes(store, record, report);
    const has = await pass.read(text);
    while (has.keys && !(await isAccepted(advance({ $set: { keyedIn: projectId } })))) {
      await report({ step: 'waiting', done: 0, total: 0 });
      await sleep(POLL_MS);
    }
    const continues = has.keys || has.dependencies ? await pass.check() : [];
    let count = 0;
    for await (const existing of pass.write(actor, has.keys)) {
      if (has.keys) await advance({ $push: { existing: { $each: existing } } });
      count += existing.length;
      made += existing.filter((id) => id === '').length;
    }
    await advance({
      $set: { state: 'committed', continues },
      $unset: { keyedIn: '', ...(made === count && { existing: '' }) },
    });
  } catch (error) {
    await abandon(store, record);
    throw error;
  }
  await finish(store, record, (done) => onProgress?.({ step: 'releasing', done, total: made }));
  return _id;
}

/** Whether a write got past the unique indexes. */
async function isAccepted(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (isDuplicate(error)) return false;
    throw error;
  }
}

/** Stores the record once no other import holds its request. Returns the id of an earlier one that did this request. */
async function begin(store: Store, record: ImportRecord, signal: AbortSignal): Promise<string | undefined> {
  while (!(await isAccepted(store.imports.insertOne({ ...record, touchedAt: new Date() })))) {
    const [earlier] = await store.imports.distinct('_id', {
      request: record.request,
      state: { $in: ['committed', 'finished'] },
    });
    if (earlier) return earlier;
    await sleep(POLL_MS, undefined, { signal });
  }
  return undefined;
}

/** Undoes or finishes the imports of processes that died. */
export async function sweepImports(store: Store, now: Date): Promise<void> {
  const touchedAt = { $lt: new Date(now.getTime() - ABANDONED_AFTER_MS) };
  for await (const record of store.imports.find(
    { state: { $in: ['staging', 'committed', 'abandoned'] }, touchedAt },
    { projection: { existing: 0 } },
  )) {
    await (record.state === 'committed' ? finish(store, record) : abandon(store, record));
  }
}

async function abandon(store: Store, record: ImportRecord): Promise<void> {
  const { _id } = record;
  await store.imports.updateOne({ _id, state: 'staging' }, { $set: { state: 'abandoned' } });
  if (await store.imports.countDocuments({ _id, state: { $ne: 'abandoned' } })) return;
  await store.tasks.deleteMany({ importId: _id });
  await removeScratch(store, record);
  await store.imports.deleteOne({ _id });
}

/** Safe to repeat. */
async function finish(
  store: Store,
  record: ImportRecord,
  onProgress?: (done: number) => void,
): Promise<void> {
  const { _id } = record;
  const staged = store.tasks.find(
    { importId: _id, staged: true },
    { projection: { after: 1 }, batchSize: BATCH },
  );
  let done = 0;
  for await (const tasks of inBatches(staged)) {
    onProgress?.(done);
    await release(store, record, tasks);
    await store.imports.updateOne({ _id }, { $max: { touchedAt: new Date() } });
    done += tasks.length;
  }
  await store.imports.updateOne({ _id }, { $set: { state: 'finished' } });
  // The caller need not wait for this, and whatever it leaves expires.
  removeScratch(store, record).catch(() => undefined);
}

/** Works out which of these tasks are ready, and fires their events. */
async function release(
  store: Store,
  { _id, cluster }: ImportRecord,
  tasks: Pick<TaskRecord, '_id' | 'after'>[],
) {
  const these = { _id: { $in: tasks.map((task) => task._id) } };
  const named = [...new Set(tasks.flatMap(({ after }) => after))];
  const older =
    named.length > 0
      ? await store.tasks.distinct('_id', { _id: { $in: named }, importId: { $ne: _id } })
      : [];
  if (older.length > 0) {
    await changeTasks(store, steward(cluster), async (change) => {
      const blockers = await change.getAll(older);
      for (const task of blockers) change.relyOn(task);
      await releaseDependants(change, blockers.filter(isSatisfied), these);
    });
  }

  const event = (type: EventType) => ({
    id: { $concat: ['$_id', `/${type}`] },
    type,
    cluster: '$cluster',
    projectId: '$projectId',
    time: '$$NOW',
    data: { taskId: '$_id' },
    traceparent: '$traceparent',
  });
  await store.tasks.updateMany({ ...these, staged: true }, [
    {
      $set: {
        staged: '$$REMOVE',
        ready: { $and: [{ $eq: ['$status', 'open'] }, { $eq: ['$blockedBy', []] }] },
      },
    },
    {
      $set: {
        outbox: {
          $concatArrays: [
            '$outbox',
            [event('task_created')],
            { $cond: ['$ready', [event('task_ready')], []] },
          ],
        },
      },
    },
  ]);
  store.announce();
}
