import { NotFoundError } from '@steward/api';
import type { LockfileActivities, lockfileConflicts, LockfilesInput } from '@steward/workflows';
import {
  declineIfShort,
  heartbeating,
  messageOf,
  promptly,
  tries,
  workflowId,
  workflowOptions,
  type Feature,
} from '../../host';
import { regenerate } from './regenerate';

/** After these, a fault of the runners no longer holds up the queue's other lockfiles. */
const MOST_TRIES = 10;

/** Starts the workflow that regenerates a queue's conflicting lockfiles, and is its activities. */
export const lockfileFeature: Feature = (context) => {
  const { peers, temporal, cluster, machine } = context;

  async function wake({ projectId, target }: LockfilesInput): Promise<void> {
    const queue = { projectId, target };
    await promptly(temporal, () =>
      temporal.workflow.signalWithStart<typeof lockfileConflicts>('lockfileConflicts', {
        ...workflowOptions(cluster, workflowId(cluster, 'lockfiles', projectId, target), queue),
        signal: 'wake',
        args: [queue],
      }),
    );
  }

  const activities: LockfileActivities = {
    async listLockfileConflicts(queue) {
      const { regenerations, unpushedTip } = await peers.regenerations.listRegenerations(queue);
      try {
        return {
          base: unpushedTip ?? (await peers.mirror.resolveTarget(queue)).commit,
          changes: regenerations,
        };
      } catch (error) {
        // Changes wait for a deleted target to come back, and the sweep then starts this again.
        if (error instanceof NotFoundError) return { base: '', changes: [] };
        throw error;
      }
    },

    async regenerateLockfiles(job) {
      declineIfShort(context);
      const running = heartbeating(() => regenerate(context, job));
      return machine.load.carry('gate', running).catch((error: unknown) => {
        if (tries() < MOST_TRIES) throw error;
        return { problem: `no runner could run the tool: ${messageOf(error)}` };
      });
    },

    async finishRegeneration(result) {
      await peers.regenerations.finishRegeneration(result).catch((error: unknown) => {
        if (!(error instanceof NotFoundError)) throw error;
      });
    },
  };

  return {
    activities,

    onEvent: ({ type, projectId, data: { target } }) =>
      type === 'regeneration_wanted' && target ? wake({ projectId, target }) : undefined,

    async sweep() {
      const { regenerations } = await peers.regenerations.listRegenerations({});
      for (const queue of new Map(regenerations.map((it) => [`${it.projectId}/${it.target}`, it])).values())
        await wake(queue);
    },
  };
};
