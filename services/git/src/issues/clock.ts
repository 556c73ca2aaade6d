import { trackerOf } from '@steward/forge';
import type { Context } from '../projects/repositories';
import type { Pace } from '../pulls/pace';
import { isDue, type Looks } from './due';

const TICK_MS = 1000;
const LOOK_TIMEOUT_MS = 30 * 60_000;
const HOUR_MS = 3600_000;

/** Has the task service look at each project's issues. It is here since this service knows every project. */
export function startIssueClock({ runtime, store, forges, paceOf }: Context): void {
  const known = new Map<string, Looks & { busy?: true; pace?: Pace }>();
  const wake = (projectId: string) => {
    const looks = known.get(projectId);
    if (looks) looks.isWoken = true;
  };
  runtime.bus.onHint(['issues'], wake);
  runtime.bus.listen(['task_merged', 'task_deferred', 'project_changed'], ({ projectId }) => wake(projectId));

  runtime.every('the look at issues', TICK_MS, async () => {
    for (const project of await store.all()) {
      const { _id, cluster, settings } = project;
      if (!settings.issueLabel) continue;
      const [looks, now] = [known.get(_id) ?? { times: [] }, Date.now()];
      known.set(_id, looks);
      if (looks.busy ?? !isDue(looks, now)) continue;
      if (looks.pace?.issues(0, 1) === false) continue;
      Object.assign(looks, { busy: true, isWoken: false });
      looks.times = [...looks.times.filter((at) => at > now - HOUR_MS), now];
      void runtime
        .peers(cluster)
        .issues.syncIssues({ project: _id }, { timeoutMs: LOOK_TIMEOUT_MS, signal: runtime.stopping })
        .then(async ({ intake }) => {
          if (intake?.problem) return;
          const forge = await forges(project);
          [looks.isFree, looks.pace] = [!trackerOf(forge).isMetered, paceOf(forge, _id)];
        })
        .catch((err: unknown) => {
          if (!runtime.stopping.aborted) runtime.log.warn({ err, project: _id }, 'the look at issues failed');
        })
        .finally(() => delete looks.busy);
    }
  });
}
