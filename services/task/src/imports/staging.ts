import { setTimeout as sleep } from 'node:timers/promises';
import { present, UnavailableError } from '@steward/api';
import type { ImportedTask } from '@steward/api/task/v1/task';
import { isDuplicate, newId, type EventType } from '@steward/service';
import type { Filter, UpdateFilter } from 'mongodb';
import { steward, type Actor } from '../context';
import { releaseDependants } from '../dependencies/dependencies';
import { type ImportRecord } from '../records';
import type { Store } from '../store';
import { changeTasks } from '../tasks/change';
import { isSatisfied, newTask, type TaskRecord } from '../tasks/task';
import { findEarlier } from './keys';
import type { ImportLine } from './parse';

const BATCH = 2000;
const POLL_MS = 100;
const ABANDONED_AFTER_MS = 30_000;

export async function importTasks(
  store: Store,
  actor: Actor,
  projectId: string,
  lines: ImportLine[],
  signal: AbortSignal,
): Promise<ImportedTask[]> {
  const { cluster, request } = actor;
  const record: ImportRecord = {
    _id: newId('im', 16),
    cluster,
    projectId,
    state: 'staging',
    blockers: [],
    touchedAt: new Date(),
    request,
    keyedIn: lines.some(({ key }) => key !== undefined) ? projectId : undefined,
  };
  const earlier = await begin(store, record, signal);
  if (earlier) return resultOf(store, earlier);

  const advance = async (update: UpdateFilter<ImportRecord> = {}) => {
    const { matchedCount } = await store.imports.updateOne(
      { _id: record._id, state: 'staging' },
      { ...update, $max: { touchedAt: new Date() } },
    );
    if (matchedCount === 0) throw new UnavailableError('the import stalled and was undone. Run it again.');
  };
  let staged;
  try {
    staged = await stage(store, actor, record, lines);
    for (let from = 0; from < staged.tasks.length; from += BATCH) {
      await advance();
      await store.tasks.insertMany(staged.tasks.slice(from, from + BATCH));
    }
    await advance({ $set: { state: 'committed', ...staged.links }, $unset: { keyedIn: '' } });
  } catch (error) {
    await abandon(store, record);
    throw error;
  }
  const committed = { ...record, ...staged.links };
  await finish(store, committed);
  // Reading a large import back would add much to its time.
  return committed.existing.length > 0
    ? resultOf(store, committed)
    : staged.tasks.map((task) => toImported(task));
}

/** Stores the record once no other import holds its request or its project's keys. Returns an earlier one that did this request. */
async function begin(
  store: Store,
  record: ImportRecord,
  signal: AbortSignal,
): Promise<ImportRecord | undefined> {
  const { request } = record;
  for (;;) {
    try {
      await store.imports.insertOne({ ...record, touchedAt: new Date() });
      return undefined;
    } catch (error) {
      if (!isDuplicate(error)) throw error;
    }
    const earlier =
      request && (await store.imports.findOne({ request, state: { $in: ['committed', 'finished'] } }));
    if (earlier) return earlier;
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** Undoes or finishes the imports of processes that died. */
export async function sweepImports(store: Store, now: Date): Promise<void> {
  const touchedAt = { $lt: new Date(now.getTime() - ABANDONED_AFTER_MS) };
  for await (const record of store.imports.find({
    state: { $in: ['staging', 'committed', 'abandoned'] },
    touchedAt,
  })) {
    await (record.state === 'committed' ? finish(store, record) : abandon(store, record));
  }
}

/** The tasks to add, and how the import bears on those that were there. */
async function stage(store: Store, actor: Actor, record: ImportRecord, lines: ImportLine[]) {
  const { known, outside, continues } = await findEarlier(store, record.projectId, lines);
  const fresh = await freeIds(store, known.filter((task) => !task).length);
  const made = new Set(fresh);
  const ids = known.map((task) => task?._id ?? present(fresh.pop()));
  const idOf = new Map([...outside, ...lines.map(({ key }, index) => [key, ids[index]] as const)]);

  const tasks = lines.flatMap(({ place: _, key, after: names, ...fields }, index) => {
    if (known[index]) return [];
    const after = [...new Set(names.map((name) => present(idOf.get(name))))];
    return newTask({
      ...fields,
      _id: ids[index],
      cluster: record.cluster,
      projectId: record.projectId,
      createdBy: actor.name,
      runId: actor.runId,
      after,
      blockedBy: after,
      importId: record._id,
      importKey: key,
      importTitle: record.keyedIn && fields.title,
      staged: true,
    });
  });
  const blockers = [...new Set(tasks.flatMap(({ after }) => after))].filter((id) => !made.has(id));
  const existing = known.map((task) => task?._id ?? '');
  return { tasks, links: { blockers, continues, existing: tasks.length < lines.length ? existing : [] } };
}

// Among this many short ids, one that is taken is likely enough to plan for.
async function freeIds(store: Store, count: number): Promise<string[]> {
  const ids = new Set<string>();
  while (ids.size < count) {
    const fresh = Array.from({ length: count - ids.size }, () => newId('t'));
    const taken = new Set(await store.tasks.distinct('_id', { _id: { $in: fresh } }));
    for (const id of fresh) if (!taken.has(id)) ids.add(id);
  }
  return [...ids];
}

/** In the order of the file. */
async function resultOf(store: Store, { _id, existing = [] }: ImportRecord): Promise<ImportedTask[]> {
  const read = (filter: Filter<TaskRecord>) =>
    store.tasks.find(filter, { projection: { title: 1, key: 1, importKey: 1, arrival: 1 } }).toArray();
  const [made, found] = await Promise.all([read({ importId: _id }), read({ _id: { $in: existing } })]);
  made.sort((a, b) => b.arrival - a.arrival);
  const byId = new Map(found.map((task) => [task._id, task]));
  const inOrder = existing.length > 0 ? existing.map((id) => byId.get(id) ?? made.pop()) : made.reverse();
  return inOrder.map((task) => toImported(present(task), byId.has(present(task)._id)));
}

function toImported({ _id, key, importKey, title }: TaskRecord, existing = false): ImportedTask {
  return { id: _id, key: key ?? importKey, title, existing };
}

async function abandon(store: Store, { _id }: ImportRecord): Promise<void> {
  await store.imports.updateOne({ _id, state: 'staging' }, { $set: { state: 'abandoned' } });
  if (await store.imports.findOne({ _id, state: { $ne: 'abandoned' } })) return;
  await store.tasks.deleteMany({ importId: _id });
  await store.imports.deleteOne({ _id });
}

/** Works out what is ready and fires the events. Safe to repeat. */
async function finish(store: Store, { _id, cluster, blockers }: ImportRecord): Promise<void> {
  if (blockers.length > 0) {
    await changeTasks(store, steward(cluster), async (change) => {
      const tasks = await change.getAll(blockers);
      for (const task of tasks) change.relyOn(task);
      await releaseDependants(change, tasks.filter(isSatisfied));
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
  await store.tasks.updateMany({ importId: _id, staged: true }, [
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
  await store.imports.updateOne({ _id }, { $set: { state: 'finished' } });
  store.announce();
}
