import { present } from '@steward/api';
import { RegenerationServiceDefinition } from '@steward/api/internal/task/v1/regeneration';
import { isLockfile } from '@steward/package-files';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { steward, type Context } from '../context';
import { isHandsOff } from '../pull-requests/own/record';
import { eject } from '../queue/fixes';
import { readQueue } from '../queue/queue';
import { reviewAgain } from '../reviews/verdict';
import { changeTask, type Change } from '../tasks/change';
import type { Queued } from '../tasks/task';

interface Conflict {
  base: string;
  files: string[];
}

/** On one tip of the target: once on top of the changes ahead of it, and once alone. */
const MOST_REGENERATIONS = 2;
const LISTED = 1000;

/** Deals with a change that conflicts with the bare target. If only lockfiles do, it keeps its place in the queue. */
export async function onConflict(change: Change, task: Queued, conflict: Conflict): Promise<void> {
  const { merge } = task;
  const { base, files } = conflict;
  // A regenerated lockfile would have to be pushed to a person's branch, and a fork's code would run to make it.
  if (isHandsOff(merge) || files.length === 0 || !files.every(isLockfile))
    return giveUp(change, task, conflict);
  const times = (merge.regeneration?.base === base ? merge.regeneration.times : 0) + 1;
  if (times > MOST_REGENERATIONS) return giveUp(change, task, conflict, 'it still conflicts afterwards');

  change.move(task, 'requeue');
  merge.regeneration = { base, files, times };
  merge.regenerating = true;
  change.emit(task, 'regeneration_wanted', { target: merge.target });
}

async function giveUp(
  change: Change,
  task: Queued,
  conflict: Conflict,
  unregenerated?: string,
): Promise<void> {
  if (reviewAgain(change, task)) return;
  await eject(change, task, { status: 'conflict', target: task.merge.target, ...conflict, unregenerated });
}

export function regenerationEndpoint({ store }: Context): Endpoint {
  return endpoint(RegenerationServiceDefinition, {
    listRegenerations: rpc(
      'runner',
      z.object({ projectId: field.reference.optional(), target: field.branchName.optional() }),
      async ({ projectId, target }, { cluster }) => {
        const name = projectId && target ? { projectId, target } : undefined;
        const tasks = await store.tasks
          .find(
            {
              'merge.status': 'pending',
              'merge.regenerating': true,
              cluster,
              ...(name && { projectId, 'merge.target': target }),
            },
            {
              sort: { priority: 1, 'merge.arrival': 1 },
              limit: LISTED,
              projection: { projectId: 1, commit: 1, 'merge.target': 1, 'merge.regeneration.times': 1 },
            },
          )
          .toArray();
        return {
          regenerations: tasks.map(({ _id, commit, merge, ...task }) => ({
            projectId: task.projectId,
            target: merge?.target,
            taskId: _id,
            commit,
            alone: merge?.regeneration?.times === MOST_REGENERATIONS,
          })),
          unpushedTip: name && (await readQueue(store, cluster, name)).unpushed?.tip,
        };
      },
    ),

    finishRegeneration: rpc(
      'runner',
      z.object({ taskId: field.reference, commit: field.commitId, problem: z.string().optional() }),
      async ({ taskId, commit, problem }, { cluster }) => {
        await changeTask(store, steward(cluster), taskId, async (task, change) => {
          const { merge, projectId } = task;
          if (merge?.status !== 'pending' || !merge.regenerating || task.commit !== commit) return;
          const { base, files } = present(merge.regeneration);
          delete merge.regenerating;
          delete merge.wait;
          await change.queue({ projectId, target: merge.target });
          change.emit(task, 'queue_changed', { target: merge.target });
          // Under a review it may yet get another commit. If it does not, the queue finds the conflict again.
          if (task.claim) return;
          change.record(
            task,
            problem ? 'lockfiles_not_regenerated' : 'lockfiles_regenerated',
            problem ?? files.join(', '),
          );
          if (problem) await giveUp(change, Object.assign(task, { merge }), { base, files }, problem);
        });
        return {};
      },
    ),
  });
}
