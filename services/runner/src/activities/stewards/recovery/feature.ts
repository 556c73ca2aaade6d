import type { RecoveryActivities, RunnerActivities } from '@steward/workflows';
import { longActivities } from '../activity';
import { ownTaskQueueOf, type Feature } from '../../../host';
import { diagnoseTask } from './diagnose';
import { alertOnShortages } from './shortages';
import { removeStaleWorktrees } from './worktrees';

/** The recovery steward's work. */
export const recoveryFeature: Feature = (context) => {
  const { peers, cluster } = context;
  const long = longActivities(context);

  const activities: RecoveryActivities = {
    async recoverTasks(turn) {
      const found = await long(turn, 'tasks', { needsRoom: false }, async () => {
        const [{ findings, stuck }, { runners }] = await Promise.all([
          peers.recovery.recoverTasks(turn),
          peers.runState.listRunners({}),
        ]);
        findings.push(...(await alertOnShortages(context, turn, runners)));
        if (findings.length > 0) await peers.runState.recordFindings({ turn, findings });
        return {
          stuck,
          runners: runners.map(({ id, host }) => ({ host, taskQueue: ownTaskQueueOf(cluster, id) })),
        };
      });
      return found ?? { stuck: [], runners: [] };
    },

    diagnoseTask: async (turn, task, mayAsk) =>
      (await long(turn, task.id, { needsRoom: false }, (signal) =>
        diagnoseTask(context, turn, task, mayAsk, signal),
      )) ?? false,
  };

  const ownActivities: RunnerActivities = {
    async tidyRunner(turn) {
      await long(turn, 'worktrees', { needsRoom: false }, () => removeStaleWorktrees(context, turn));
    },
  };

  return { activities, ownActivities };
};
