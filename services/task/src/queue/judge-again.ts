import { steward } from '../context';
import type { QueueName } from '../records';
import type { Store } from '../store';
import { changeTasks } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';
import { isQueued } from './enqueue';

/** Whether a change is held for reasons that were found under other settings. `rules` is empty if they are unknown. */
export function hasOutdatedReasons(
  { commit, merge }: Pick<TaskRecord, 'commit' | 'merge'>,
  rules: string,
): boolean {
  if (!rules || !merge?.approvalReasons || merge.approvedCommit === commit) return false;
  return (merge.approvalRules ?? rules) !== rules;
}

/** Drops such reasons. Those that still hold are found again when the change is next built. */
export function judgeAgain(store: Store, cluster: string, name: QueueName, ids: string[], rules: string) {
  return changeTasks(store, steward(cluster), async (change) => {
    // Refuses any decision that was made on the reasons as they were.
    await change.queue(name);
    for (const task of await change.getAll(ids)) {
      if (!isQueued(task) || !hasOutdatedReasons(task, rules)) continue;
      delete task.merge.approvalReasons;
      if (task.merge.status !== 'awaiting_approval') continue;
      change.move(task, 'requeue');
      delete task.merge.detail;
      change.record(task, 'judged_again', 'the gate guard or the protected paths were changed');
      // A reviewer may have been added while it waited.
      if (!task.merge.reviewed) change.emit(task, 'review_wanted');
    }
  });
}
