import type { Unlanded } from '@steward/api/internal/removal/v1/removal';
import { allOf, purgeProject, removalEndpoint, type Endpoint } from '@steward/service';
import type { Context } from './context';
import { stateOf, type State } from './tasks/life';
import type { TaskRecord } from './tasks/task';

const inQueue = 'is in the merge queue';
const standing: Partial<Record<State, string>> = {
  in_progress: 'is being worked on',
  pending: inQueue,
  testing: inQueue,
  failed: inQueue,
  merging: 'is landing',
  awaiting_approval: 'waits for approval',
  awaiting_push: 'has landed only in the mirror, and waits for `queue push`',
  ejected: 'waits for its fix',
  cancelled: 'was cancelled, and left work',
  done: 'was closed, and left work',
};

export function taskRemoval({ store }: Context): Endpoint {
  return removalEndpoint({
    async listUnlanded(scope) {
      const withWork = store.tasks.find(
        allOf<TaskRecord>(scope, {
          $or: [
            { status: { $in: ['in_progress', 'review'] } },
            { stoppingSession: { $exists: true }, status: { $ne: 'closed' } },
            { commit: { $exists: true }, resolution: { $ne: 'merged' } },
          ],
        }),
        { projection: { description: 0, history: 0 }, sort: { rank: 1 } },
      );
      return (await withWork.toArray()).flatMap(unlandedOf);
    },
    async purge(scope) {
      await purgeProject(store.db, scope.projectId, [{ from: 'gates', to: 'gateLogs', by: 'gateId' }]);
      await store.claimsChanged(scope);
    },
  });
}

function unlandedOf(task: TaskRecord): Unlanded[] {
  const { _id: id, title, status, commit, target } = task;
  const detail = `${JSON.stringify(title.slice(0, 80))} ${standing[stateOf(task)] ?? 'has saved work'}`;
  const work = { kind: 'task', id, detail };
  if (status !== 'closed') return [{ work }];
  // The origin still has a branch that was submitted from there, and a fix that is done has passed its work on.
  const isElsewhere =
    commit === task.originCommit || (task.fixes !== undefined && task.resolution === 'done');
  return isElsewhere ? [] : [{ work, commit, target }];
}
