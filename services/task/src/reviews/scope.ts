import { readLine, readStack, type Entry } from '../queue/line';
import type { Store } from '../store';
import type { Change } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';

/** The commits of a root task's change that belong to other changes. */
export async function commitsBeneath(store: Store, root: TaskRecord): Promise<string[]> {
  return (await readStack(store, root))?.beneath ?? root.merge?.beneath ?? [];
}

/** Notes which commits a review or an approval leaves out. It lapses if one of them becomes the task's own. */
export async function noteScope(change: Change, task: TaskRecord): Promise<Entry | undefined> {
  const { _id, projectId, merge } = task;
  const entry = merge && (await readLine(change.store, { projectId, target: merge.target }, change)).get(_id);
  if (task.merge && entry?.beneath.length)
    task.merge.beneath = [...new Set([...(task.merge.beneath ?? []), ...entry.beneath])];
  return entry;
}
