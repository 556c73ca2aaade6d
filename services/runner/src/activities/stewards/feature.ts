import { present } from '@steward/api';
import type { RunActivities, RunnerActivities } from '@steward/workflows';
import type { Feature } from '../../host';
import { wakeQueue } from '../merge/feature';
import { asActivities } from './activity';
import { cleanupActivities, ledgerSteps } from './cleanup';
import { decisionSteps } from './decision';
import { docsSteps } from './docs/steps';
import { playbookActivities } from './playbook/control';
import { playbookSteps } from './playbook/steps';
import { diagnosisSteps, recoveryActivities } from './recovery/tasks';
import { removeStaleWorktrees } from './recovery/worktrees';
import { runWorkspaces } from './workspace';

/** The activities of all stewards' workflows. */
export const stewardFeature: Feature = (context) => {
  const { peers } = context;
  const workspaces = runWorkspaces(context);

  const common: RunActivities = {
    async wakeQueues({ projectId }) {
      const { queues } = await peers.queues.listActiveQueues({ projectId });
      await Promise.all(queues.map((queue) => wakeQueue(context, queue)));
      const { entries } = present((await peers.queue.getQueue({ project: projectId })).queue);
      return {
        status: 'completed',
        summary: `Woke the merge queue, which holds ${entries.length} change${entries.length === 1 ? '' : 's'}.`,
      };
    },

    async reportRun(run, result) {
      await peers.runState.finishRun({ run, ...result });
    },
  };
  const own: RunnerActivities = { removeStaleWorktrees: (run) => removeStaleWorktrees(context, run) };

  return {
    activities: asActivities({
      ...common,
      ...workspaces.activities,
      ...playbookActivities(context),
      ...cleanupActivities(context),
      ...recoveryActivities(context),
    }),
    ownActivities: asActivities({
      ...own,
      ...workspaces.serve({
        ...playbookSteps,
        ...docsSteps,
        ...ledgerSteps,
        ...decisionSteps,
        ...diagnosisSteps,
      }),
    }),
  };
};
