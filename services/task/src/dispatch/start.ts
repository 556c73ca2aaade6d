import { inTransaction, isDuplicate, serialByKey } from '@steward/service';
import { claimWrite, earlierClaim, noteClaim, tryClaim, type Claimant } from '../claims/claim';
import type { Store } from '../store';
import { summaryProjection, type TaskRecord } from '../tasks/task';
import { notePassedOver } from './collisions';
import { filesInUse, LOOK_AHEAD, startableTasks, type Startable } from './startable';

/** Claims the preferred task for a session if it can start, and otherwise the first that can. Undefined if none can. */
export type StartTask = (claimant: Claimant, preferred?: string) => Promise<TaskRecord | undefined>;

const withoutFiles = { files: [] };

export function taskStarter(store: Store): StartTask {
  const serially = serialByKey();

  async function startAny(claimant: Claimant, preferred?: string): Promise<TaskRecord | undefined> {
    const { cluster, projectId } = claimant;
    for (;;) {
      const earlier = await earlierClaim(store, claimant);
      if (earlier) return earlier;
      const startable = await startableTasks(store, { cluster, projectId }, LOOK_AHEAD);
      const choice = startable.find(({ _id }) => _id === preferred) ?? startable[0];
      if (!choice) return earlierClaim(store, claimant);
      const task = await (choice.files.length === 0
        ? tryClaim(store, claimant, choice._id, withoutFiles)
        : claimWithFiles(store, claimant, choice));
      if (task) return task;
    }
  }

  return async (claimant, preferred) => {
    const task =
      (preferred ? await tryClaim(store, claimant, preferred, withoutFiles) : undefined) ??
      (await serially(claimant.projectId, () => startAny(claimant, preferred)));
    if (task) await notePassedOver(store, task);
    return task;
  };
}

/** Undefined if the task, or one of its files, has been taken since it was chosen. */
async function claimWithFiles(store: Store, claimant: Claimant, { _id, files, overtakes }: Startable) {
  const { cluster, projectId } = claimant;
  const task = await inTransaction(store.db, async (session) => {
    const inUse = await filesInUse(store, { cluster, projectId }, session);
    if (files.some((file) => inUse.has(file))) return null;
    // Two replicas would otherwise each claim a task without seeing the other's.
    await store.dispatches.updateOne({ _id: projectId }, { $inc: { version: 1 } }, { upsert: true, session });
    const { filter, update, hint } = claimWrite(claimant, _id);
    const claimed = await store.tasks.findOneAndUpdate({ ...filter, files }, update, {
      hint,
      session,
      returnDocument: 'after',
      projection: summaryProjection,
    });
    if (claimed && overtakes.length > 0)
      await store.tasks.updateMany(
        { _id: { $in: overtakes }, ready: true },
        { $inc: { overtaken: 1 } },
        { session },
      );
    return claimed;
  }).catch((error: unknown) => {
    if (!isDuplicate(error, 'requests')) throw error;
  });
  if (!task) return undefined;
  await noteClaim(store, claimant, task);
  return task;
}
