import type { Session } from '@steward/api/internal/agent_registry/v1/session';
import { settle } from '../../activities/session/lifecycle';
import { LOST } from '../../activities/session/results';
import { sessionWorkflowId } from '../../activities/session/workflow';
import { endOutdated, isOpen, workflowId, type Context } from '../../host';
import { claimFor, startInteractiveWorkflow, startSessionWorkflow } from './workflows';

// Counted in sweeps, which a sleeping machine and clocks that disagree cannot hurry.
const STARTING_SWEEPS = 2;
const RUNNING_SWEEPS = 3;

interface Watch {
  sweeps: number;
  /** Its claim or its workflow had ended at the last check. It had until this one to save its work and end. */
  isOverdue: boolean;
}

/** Returns what finishes the dispatch that a crash cut short, and ends the sessions that no workflow will. */
export function sessionRepairer(context: Context): () => Promise<void> {
  const { peers, temporal, cluster } = context;
  let watched = new Map<string, Watch>();

  async function checkTask({ id: sessionId, projectId, agent, taskId, kind }: Session, watch: Watch) {
    const started = taskId !== undefined;
    if (++watch.sweeps <= (started ? RUNNING_SWEEPS : STARTING_SWEEPS)) return;
    watch.sweeps = 0;
    const input = await claimFor(context, { projectId, sessionId, agent, review: kind === 'review' });
    if (!input) {
      if (!started || watch.isOverdue) await peers.registry.endSession({ sessionId });
      watch.isOverdue = true;
      return;
    }
    if (!started) await startSessionWorkflow(context, input);
    if (!(await isOpen(temporal, sessionWorkflowId(cluster, input)))) await settle(context, input, LOST);
  }

  async function checkInteractive({ id: sessionId, projectId, agent }: Session, watch: Watch) {
    const input = { sessionId, projectId, agent };
    // Release 0.1 ran an interactive session in a workflow that no runner has now.
    if (watch.sweeps === 0) await endOutdated(temporal, workflowId(cluster, 'attended', agent, sessionId));
    watch.sweeps++;
    if (await isOpen(temporal, await startInteractiveWorkflow(context, input))) return;
    if (watch.isOverdue)
      await peers.registry.endSession({ sessionId, note: 'Its workflow was ended in Temporal.' });
    watch.isOverdue = true;
  }

  const checks: Partial<Record<string, typeof checkTask>> = {
    task: checkTask,
    review: checkTask,
    interactive: checkInteractive,
    headless: checkInteractive,
  };
  return async () => {
    const { sessions } = await peers.registry.listSessions({});
    const before = watched;
    watched = new Map();
    await Promise.all(
      sessions.map(async (session) => {
        const watch = before.get(session.id) ?? { sweeps: 0, isOverdue: false };
        watched.set(session.id, watch);
        await checks[session.kind]?.(session, watch);
      }),
    );
  };
}
