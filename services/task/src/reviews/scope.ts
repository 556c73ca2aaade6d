import type { ClientSession } from 'mongodb';
import { readLine, type Entry } from '../queue/line';
import type { Store } from '../store';
import type { Change } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';

async function entryOf(store: Store, { _id, projectId, merge }: TaskRecord, session?: ClientSession) {
  return merge && (await readLine(store, { projectId, target: merge.target }, { session })).get(_id);
}

/** A task's commits that belong to other changes. */
export async function commitsBeneath(store: Store, task: TaskRecord): Promise<string[]> {
  return (await entryOf(store, task))?.beneath ?? task.merge?.beneath ?? [];
}

/** Notes which commits a review or an approval leaves out. It lapses if one of them becomes the task's own. */
export async function noteScope(change: Change, task: TaskRecord): Promise<Entry | undefined> {
  const entry = await entryOf(change.store, task, change.session);
  if (task.merge && entry?.beneath.length)
    task.merge.beneath = [...new Set([...(task.merge.beneath ?? []), ...entry.beneath])];
  return entry;
}
