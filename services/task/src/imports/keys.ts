import { allOf } from '@steward/service';
import type { Store } from '../store';
import type { TaskRecord } from '../tasks/task';
import { matchLines, type Earlier, type Matches } from './match';
import type { ImportLine } from './parse';
import { visibleTasks } from './visible';

const projection = { title: 1, key: 1, importKey: 1, importId: 1, importTitle: 1, resolution: 1, arrival: 1 };

/** Finds the tasks that a file's lines stand for already, and those that its `after` names. */
export async function findEarlier(
  store: Store,
  projectId: string,
  lines: ImportLine[],
): Promise<Matches & { continues: string[] }> {
  const keys = new Set(lines.flatMap(({ key }) => key ?? []));
  const outside = [...new Set(lines.flatMap(({ after }) => after))].filter((name) => !keys.has(name));
  const visible = await visibleTasks(store, projectId);
  const find = async (field: '_id' | 'key' | 'importKey' | 'importId', values: string[]) => {
    const found: Earlier[][] = [];
    // A query of 100,000 long keys would be too large.
    for (let from = 0; from < values.length; from += 10_000) {
      const filter = allOf<TaskRecord>(
        { projectId, [field]: { $in: values.slice(from, from + 10_000) }, fixes: { $exists: false } },
        visible,
      );
      found.push(await store.tasks.find(filter).project<Earlier>(projection).toArray());
    }
    return found.flat();
  };

  // Editors differ in how they encode accents.
  const spellings = (name: string) => [name, name.normalize('NFC'), name.normalize('NFD')];
  const [own, others] = [new Set([...keys].flatMap(spellings)), new Set(outside.flatMap(spellings))];
  const names = [...own, ...others];
  const [named, created, imported] = await Promise.all([
    find('_id', outside),
    find('key', names),
    find('importKey', names),
  ]);
  const continues = [
    ...new Set(imported.flatMap(({ importKey = '', importId }) => (own.has(importKey) && importId) || [])),
  ];
  const unkeyed =
    continues.length > 0 && keys.size < lines.length
      ? await find('importId', [
          ...continues,
          ...(await store.imports.distinct('_id', { continues: { $in: continues } })),
        ])
      : [];
  const tasks = [...named, ...created, ...imported];
  return {
    ...matchLines(
      lines,
      tasks,
      unkeyed.filter(({ importKey }) => importKey === undefined),
    ),
    continues,
  };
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
