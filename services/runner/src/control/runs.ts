import { coalesceByKey, runWorkflowId } from '@steward/service';
import type * as workflows from '@steward/workflows';
import type { WorkflowIdReusePolicy } from '@temporalio/client';
import { endOutdated, ignoreDuplicate, promptly, withWorkflow, workflowOptions, type Feature } from '../host';

type RunInput = workflows.RunInput;

const ADMITTING = new Set(['run_queued', 'run_ended', 'agent_changed', 'project_changed', 'limits_changed']);
const workflowTypes: Record<string, keyof typeof workflows> = {
  merge: 'mergeRun',
  docs: 'docsRun',
  cleanup: 'cleanupRun',
  recovery: 'recoveryRun',
};

const typeOf = ({ focus }: RunInput) =>
  workflowTypes[focus] ?? ('playbookRun' satisfies keyof typeof workflows);

/** Has the registry admit runs, and keeps a workflow going for each. Any number of runners may. */
export const runFeature: Feature = ({ peers: { runState }, temporal, cluster }) => {
  const admit = coalesceByKey((projectId?: string) => runState.admitRuns({ projectId }));
  const idOf = ({ runId, attempt }: Pick<RunInput, 'runId' | 'attempt'>) =>
    runWorkflowId(cluster, runId, attempt);

  async function wake(
    run: RunInput,
    reuse: WorkflowIdReusePolicy = 'ALLOW_DUPLICATE_FAILED_ONLY',
  ): Promise<void> {
    await promptly(temporal, () =>
      temporal.workflow.signalWithStart(typeOf(run), {
        ...workflowOptions(cluster, idOf(run), { projectId: run.projectId, steward: run.agent }),
        workflowIdReusePolicy: reuse,
        signal: 'runChanged' satisfies workflows.RunChanged,
        args: [run],
      }),
    ).catch(ignoreDuplicate);
  }

  /** Starts a run again from its record: after a restore, a termination, or an upgrade that renamed its workflow. */
  async function repair(run: RunInput): Promise<void> {
    const found = await withWorkflow(temporal, idOf(run), (it) => it.describe());
    if (found?.status.name === 'RUNNING') {
      if (found.type === typeOf(run)) return;
      await endOutdated(temporal, idOf(run), found.runId);
    }
    // It may have ended since it was listed. If not, even a workflow that has completed left it unfinished.
    if (found) await wakeIfOpen(run.runId, 'ALLOW_DUPLICATE');
    else await wake(run);
  }

  async function wakeIfOpen(runId: string, reuse?: WorkflowIdReusePolicy): Promise<void> {
    await Promise.all((await runState.listOpenRuns({ runId })).runs.map((run) => wake(run, reuse)));
  }

  return {
    async onEvent({ type, projectId, runId = '', data }) {
      // The sweep tries again, and reports a lasting failure.
      if (ADMITTING.has(type)) admit(projectId || undefined).catch(() => undefined);
      if (type === 'run_changed') await wakeIfOpen(runId);
      if (type === 'run_ended' && data.status === 'cancelled')
        await withWorkflow(temporal, idOf({ runId, attempt: Number(data.attempt) }), (it) => it.cancel());
    },

    async sweep() {
      const { runs } = await runState.listOpenRuns({});
      await Promise.all([runState.admitRuns({}), ...runs.map(repair)]);
    },
  };
};
