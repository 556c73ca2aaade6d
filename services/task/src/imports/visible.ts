import type { Filter } from 'mongodb';
import type { Store } from '../store';
import type { TaskRecord } from '../tasks/task';

/** Leaves out the tasks of an import that has not committed. */
export async function visibleTasks(store: Store, projectId: string): Promise<Filter<TaskRecord>> {
  const committed = await store.imports.distinct('_id', { state: 'committed', projectId });
  return { $or: [{ staged: { $exists: false } }, { importId: { $in: committed } }] };
}
