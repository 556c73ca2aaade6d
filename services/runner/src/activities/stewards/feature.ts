import { present } from '@steward/api';
import type { Turn } from '@steward/api/internal/agent_registry/v1/run';
import { coalesce, runWorkflowId } from '@steward/service';
import type { RunActivities, RunEnding, RunInput, RunTimers, stewardRun } from '@steward/workflows';
import { tendCleanup } from './cleanup';
import { tendDocs } from './docs/run';
import { runPlaybook } from './playbook/playbook';
import { wakeQueue } from '../merge/feature';
import { ignoreDuplicate, isOpen, promptly, workflowOptions, type Feature } from '../../host';
import { longActivities } from './activity';

const timers: RunTimers = { heartbeatMs: 8000, runnerMs: 3000 };
const WAKING = new Set(['run_queued', 'run_ended', 'agent_changed', 'project_changed', 'limits_changed']);

/** Starts a workflow for each run that a steward is free for. Taking a run is atomic, so any number of runners may. */
export const runFeature: Feature = (context) => {
  const { peers, temporal, cluster } = context;
  const starters = new Map<string, () => Promise<void>>();
  const long = longActivities(context);
  const idOf = ({ runId, number }: Turn) => runWorkflowId(cluster, runId, number);
  let seen = new Set<string>();

  async function startWorkflow(turn: Turn): Promise<void> {
    await promptly(temporal, () =>
      temporal.workflow.start<typeof stewardRun>('stewardRun', {
        ...workflowOptions(cluster, idOf(turn), { projectId: turn.projectId, steward: turn.agent }),
        workflowIdReusePolicy: 'REJECT_DUPLICATE',
        requestEagerStart: true,
        args: [turn, timers],
      }),
    ).catch(ignoreDuplicate);
  }

  async function start(projectId?: string): Promise<void> {
    await Promise.all((await peers.runState.startRuns({ projectId })).turns.map(startWorkflow));
  }

  /** For a start that a crash cut short, and a workflow that was terminated. */
  async function repair(turn: Turn): Promise<void> {
    if (await isOpen(temporal, idOf(turn))) return;
    await startWorkflow(turn);
    if (await isOpen(temporal, idOf(turn))) return;
    await peers.runState.finishRun({
      turn,
      status: 'failed',
      summary: 'Its workflow was ended in Temporal.',
    });
  }

  const toItsEnd =
    (work: typeof runPlaybook) =>
    async (turn: RunInput): Promise<RunEnding> =>
      (await long(turn, '', { needsRoom: true }, (signal) => work(context, turn, signal))) ?? {
        status: 'cancelled',
        summary: 'It was stopped.',
      };

  const activities: Omit<RunActivities, 'fireSchedule'> = {
    runPlaybook: toItsEnd(runPlaybook),
    tendDocs: toItsEnd(tendDocs),
    tendCleanup: toItsEnd(tendCleanup),

    async wakeQueues({ projectId }) {
      const { queues } = await peers.queues.listActiveQueues({ projectId });
      await Promise.all(queues.map((queue) => wakeQueue(context, queue)));
      const { entries } = present((await peers.queue.getQueue({ project: projectId })).queue);
      return {
        status: 'completed',
        summary: `Woke the merge queue, which holds ${entries.length} change${entries.length === 1 ? '' : 's'}.`,
      };
    },

    async finishRun(turn, ending) {
      await peers.runState.finishRun({ turn, ...ending });
    },
  };

  return {
    activities,

    onEvent({ type, projectId }) {
      if (!WAKING.has(type)) return;
      const starter = starters.get(projectId) ?? coalesce(() => start(projectId || undefined));
      starters.set(projectId, starter);
      // The sweep tries again, and reports a lasting failure.
      starter().catch(() => undefined);
    },

    async sweep() {
      const { turns } = await peers.runState.listTurns({});
      const old = turns.filter((turn) => seen.has(idOf(turn)));
      seen = new Set(turns.map(idOf));
      await Promise.all([start(), ...old.map(repair)]);
    },
  };
};
