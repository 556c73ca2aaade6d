import { allOf } from '@steward/service';
import type { Filter } from 'mongodb';
import type { Store } from '../store';
import type { TaskRecord } from '../tasks/task';
import { BATCH, inBatches } from './batches';
import { matchKeys, matchOutside, orderOf, plain, type Earlier } from './match';
import type { ImportLine } from './parse';
import { visibleTasks } from './visible';

const projection = { title: 1, key: 1, importKey: 1, importId: 1, importTitle: 1, resolution: 1, arrival: 1 };

// Editors differ in how they encode accents.
const spellings = (names: string[]) => [
  ...new Set(names.flatMap((name) => [name, name.normalize('NFC'), name.normalize('NFD')])),
];

async function findEarlier(store: Store, projectId: string, filter: Filter<TaskRecord>) {
  const visible = await visibleTasks(store, projectId);
  const all = allOf<TaskRecord>({ projectId, fixes: { $exists: false } }, filter, visible);
  return store.tasks.find(all, { batchSize: BATCH }).project<Earlier>(projection);
}

async function findNamed(store: Store, projectId: string, fields: string[], names: string[]) {
  if (names.length === 0) return [];
  const find = async (field: string) =>
    (await findEarlier(store, projectId, { [field]: { $in: spellings(names) } })).toArray();
  return (await Promise.all(fields.map(find))).flat();
}

/** The tasks that these lines' keys stand for already, and the imports that have used the keys. */
export async function findHolders(store: Store, projectId: string, lines: ImportLine[]) {
  const keys = lines.flatMap(({ key }) => key ?? []);
  const tasks = await findNamed(store, projectId, ['key', 'importKey'], keys);
  const importIds = tasks.flatMap(({ importKey, importId }) => (importKey && importId) || []);
  return { holders: matchKeys(lines, tasks), importIds };
}

/** The ids of the tasks that `after` names, where that is none of the file's `own` keys. */
export async function findOutside(
  store: Store,
  projectId: string,
  lines: ImportLine[],
  own: ReadonlyMap<string, unknown>,
): Promise<Map<string, string>> {
  const isOutside = (name: string) => !own.has(name);
  const names = lines.flatMap(({ after }) => after.filter(isOutside));
  return matchOutside(
    lines,
    isOutside,
    await findNamed(store, projectId, ['_id', 'key', 'importKey'], names),
  );
}

/** Passes on the tasks that came without a key from these imports or their sequels. Returns whether there are any. */
export async function noteUnkeyed(
  store: Store,
  projectId: string,
  importIds: string[],
  note: (tasks: { title: string; order: string; taskId: string }[]) => Promise<void>,
): Promise<boolean> {
  if (importIds.length === 0) return false;
  const sequels = await store.imports.distinct('_id', { continues: { $in: importIds } });
  const filter = { importId: { $in: [...importIds, ...sequels] }, importKey: { $exists: false } };
  let isAny = false;
  for await (const tasks of inBatches(await findEarlier(store, projectId, filter))) {
    await note(
      tasks.map((task) => ({
        title: plain(task.importTitle ?? task.title),
        order: orderOf(task),
        taskId: task._id,
      })),
    );
    isAny = true;
  }
  return isAny;
}

/** The imported task that has this key, while it is unfinished or cancelled. */
export async function importedHolder(
  store: Store,
  projectId: string,
  key: string,
): Promise<TaskRecord | null> {
  const holding = { projectId, importKey: key, resolution: { $nin: ['merged', 'done'] as const } };
  return store.tasks.findOne(allOf<TaskRecord>(holding, await visibleTasks(store, projectId)));
}
