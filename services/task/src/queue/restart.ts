import { cancelGates } from '../gates/gate';
import { callOff, isWaiting } from '../pull-requests/proposal';
import { renew } from '../pull-requests/waiting';
import type { Change } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';
import { isQueued } from './enqueue';

/**
 * Ends the gates that hold these changes, has a forge's checks run again, and wakes the queue. A change that is being pushed is left to
 * that, since only the origin knows whether it has landed.
 */
export async function restartMerges(change: Change, projectId: string, tasks: TaskRecord[]): Promise<void> {
  const { store, session, actor } = change;
  const gates = await store.gates.distinct(
    '_id',
    { cluster: actor.cluster, projectId, status: 'running', taskIds: { $in: tasks.map(({ _id }) => _id) } },
    { session },
  );
  await cancelGates(store, gates, session);
  for (const task of tasks.filter(isQueued)) {
    const { merge } = task;
    // Refuses any decision that was made on the gates as they were.
    const queue = await change.queue({ projectId, target: merge.target });
    if (merge.status === 'merging' && isWaiting(queue)) (await callOff(change, queue)).forEach(renew);
    if (merge.status === 'testing') change.move(task, 'requeue');
    merge.restarts = (merge.restarts ?? 0) + 1;
    change.record(task, 'merge_restarted');
    change.emit(task, 'queue_changed');
  }
}
