import type { Session } from '@steward/api/internal/agent_registry/v1/session';
import { settle } from '../../activities/session/lifecycle';
import { LOST } from '../../activities/session/results';
import { claimFor, isWorkflowOpen, startSessionWorkflow } from '../../activities/session/workflow';
import type { Context } from '../../host';

// Counted in sweeps, which a sleeping machine and clocks that disagree cannot hurry.
const STARTING_SWEEPS = 2;
const RUNNING_SWEEPS = 3;

interface Watch {
  sweeps: number;
  claimEnded: boolean;
}

/** Returns what finishes the dispatch that a crash cut short, and frees places that no workflow will. */
export function sessionRepairer(context: Context): () => Promise<void> {
  const { registry } = context.peers;
  let watched = new Map<string, Watch>();

  async function check(
    { id: sessionId, projectId, agent, taskId, kind }: Session,
    watch: Watch,
  ): Promise<void> {
    const started = taskId !== undefined;
    if (++watch.sweeps <= (started ? RUNNING_SWEEPS : STARTING_SWEEPS)) return;
    watch.sweeps = 0;
    const input = await claimFor(context, { projectId, sessionId, agent, review: kind === 'review' });
    if (!input) {
      // A session that has started gets until the next check to save its work and end by itself.
      if (!started || watch.claimEnded) await registry.endSession({ sessionId });
      watch.claimEnded = true;
      return;
    }
    if (!started) await startSessionWorkflow(context, input);
    if (!(await isWorkflowOpen(context, input))) await settle(context, input, LOST);
  }

  return async () => {
    const { sessions } = await registry.listSessions({});
    const watches = sessions
      .filter(({ kind }) => kind === 'task' || kind === 'review')
      .map((session) => ({
        session,
        watch: watched.get(session.id) ?? { sweeps: 0, claimEnded: false },
      }));
    watched = new Map(watches.map(({ session, watch }) => [session.id, watch]));
    await Promise.all(watches.map(({ session, watch }) => check(session, watch)));
  };
}
