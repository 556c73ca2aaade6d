// A change whose issue could not be read before its landing stands aside, so that the others go on.
import { steward } from '../context';
import { isQueued } from '../queue/enqueue';
import type { Store } from '../store';
import { changeTasks } from '../tasks/change';

interface Scope {
  cluster: string;
  projectId: string;
}

const standingAside = (projectId: string) =>
  ({ projectId, status: 'review', 'merge.unreadIssue': { $exists: true } }) as const;

/** `why` follows "waits for". */
export function standAside(store: Store, { cluster }: Scope, taskIds: string[], why: string): Promise<void> {
  return changeTasks(store, steward(cluster), async (change) => {
    for (const task of await change.getAll(taskIds)) {
      if (!task.issue || !isQueued(task)) continue;
      task.merge.unreadIssue = why;
      change.emit(task, 'queue_changed');
    }
  });
}

export async function unreadIssues({ tasks }: Store, projectId: string): Promise<number[]> {
  return (await tasks.distinct('issue.number', standingAside(projectId))) as number[];
}

/** Returns the changes of these issues, or else of all, to the line. Their landing reads the issues again. */
export async function rejoin(store: Store, { cluster, projectId }: Scope, numbers?: number[]): Promise<void> {
  const filter = { ...standingAside(projectId), ...(numbers && { 'issue.number': { $in: numbers } }) };
  if (!(await store.tasks.findOne(filter, { projection: { _id: 1 } }))) return;
  await changeTasks(store, steward(cluster), async (change) => {
    for (const task of await change.find(filter)) {
      delete task.merge?.unreadIssue;
      change.emit(task, 'queue_changed');
    }
  });
}
