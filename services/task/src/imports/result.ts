import { present } from '@steward/api';
import type { ImportedTask } from '@steward/api/task/v1/task';
import type { Store } from '../store';
import type { TaskRecord } from '../tasks/task';
import { BATCH, inBatches } from './batches';

const projection = { title: 1, key: 1, importKey: 1 };

/** The tasks of a committed import, in the order of its file. */
export async function* resultOf(store: Store, importId: string): AsyncGenerator<ImportedTask[]> {
  const made = store.tasks.find({ importId }, { projection, sort: { arrival: 1 }, batchSize: BATCH });
  try {
    for (let from = 0; ; from += BATCH) {
      const slice = { projection: { existing: { $slice: [from, BATCH] } } };
      const { existing = [] } = present(await store.imports.findOne({ _id: importId }, slice));
      if (existing.length === 0) break;
      const found = await store.tasks.find({ _id: { $in: existing } }, { projection }).toArray();
      const byId = new Map(found.map((task) => [task._id, toImported(task, true)]));
      const tasks: ImportedTask[] = [];
      for (const id of existing) tasks.push(byId.get(id) ?? toImported(present(await made.next())));
      yield tasks;
    }
    for await (const tasks of inBatches(made)) yield tasks.map((task) => toImported(task));
  } finally {
    await made.close();
  }
}

function toImported({ _id, key, importKey, title }: TaskRecord, existing = false): ImportedTask {
  return { id: _id, key: key ?? importKey, title, existing };
}
