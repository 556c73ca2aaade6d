import { removeUnused } from '@steward/lfs';
import { expireLfsCopies } from '@steward/service';
import { storeOf } from '../lfs/store';
import { maintain } from '../mirror/maintenance';
import { settleApply } from '../project-file/commit';
import { findTask } from '../work/listing';
import type { ProjectRecord } from './project';
import { finishRemovals } from './remove';
import type { Context } from './repositories';

const FETCH_EVERY_MS = 30_000;
const FINISH_EVERY_MS = 3000;
const MAINTAIN_EVERY_MS = 15 * 60_000;

/** Fetches each origin, now and at an interval, and keeps each mirror packed. */
export function startUpkeep(context: Context): void {
  const { runtime, store, repositories } = context;

  /** Projects do not wait for one another, so an origin that hangs delays only its own. */
  function forEachProject(name: string, intervalMs: number, work: (project: ProjectRecord) => Promise<void>) {
    const busy = new Set<string>();
    return runtime.every(name, intervalMs, async () => {
      for (const project of await store.all()) {
        if (busy.has(project._id)) continue;
        busy.add(project._id);
        void work(project)
          .catch((err: unknown) => {
            if (!runtime.stopping.aborted) runtime.log.warn({ err, project: project._id }, `${name} failed`);
          })
          .finally(() => busy.delete(project._id));
      }
    });
  }

  void forEachProject('fetching', FETCH_EVERY_MS, async (project) => {
    const origin = await repositories.open(project);
    await Promise.all([origin.mirror.guard.mend('refs'), origin.readClone()]);
    await origin.fetch();
    await context.cleanup.run(project);
  }).wake();

  void forEachProject('the settling of applies', FINISH_EVERY_MS, async (project) => {
    await settleApply(context, project);
  }).wake();
  void runtime.every('the removal of projects', FINISH_EVERY_MS, () => finishRemovals(context)).wake();

  expireLfsCopies(runtime, runtime.config.get('STEWARD_DATA_DIR'), async (period) => {
    for (const project of await store.all())
      await removeUnused(storeOf((await repositories.open(project)).mirror), period);
  });

  forEachProject('maintenance', MAINTAIN_EVERY_MS, async (project) => {
    // A steward's run pushes each of its refs once, and asks for the commits by their ids.
    async function isClosed(id: string): Promise<boolean> {
      if (id.startsWith('run-')) return true;
      if (!id.startsWith('s-')) return (await findTask(context, project, id))?.status === 'closed';
      // A session's runner drops its refs, unless that runner was lost for good.
      const { sessions } = await runtime.peers(project.cluster).registry.listSessions({});
      return !sessions.some((session) => session.id === id);
    }
    await maintain((await repositories.open(project)).mirror, isClosed, runtime.stopping);
  });
}
