import { UnavailableError } from '@steward/api';
import type { AttendedActivities, attendedSession, InteractiveInput } from '@steward/workflows';
import {
  declineIfShort,
  heartbeating,
  ignoreDuplicate,
  promptly,
  workflowId,
  workflowOptions,
  type Feature,
} from '../../host';
import { runInteractiveSession } from './session';

/** Runs the sessions that people start. */
export const attendedFeature: Feature = (context) => {
  const { peers, runtime, temporal, cluster } = context;
  const running = new Map<string, Promise<void>>();
  runtime.onStop(() => Promise.allSettled(running.values()));

  // A workflow that was terminated is started anew: only the registry says when a session has ended.
  function start(input: InteractiveInput): Promise<unknown> {
    const { sessionId, projectId, agent } = input;
    return promptly(temporal, () =>
      temporal.workflow.start<typeof attendedSession>('attendedSession', {
        ...workflowOptions(cluster, workflowId(cluster, 'attended', agent, sessionId), {
          projectId,
          steward: agent,
        }),
        args: [input],
      }),
    ).catch(ignoreDuplicate);
  }

  const activities: AttendedActivities = {
    async runAttended(input) {
      if (!running.has(input.sessionId)) declineIfShort(context);
      // Heartbeats also stop while a laptop sleeps, and then the next try finds the session alive.
      const run =
        running.get(input.sessionId) ??
        runInteractiveSession(context, input, new AbortController()).finally(() =>
          running.delete(input.sessionId),
        );
      running.set(input.sessionId, run);
      await heartbeating(() => run);
      if (runtime.stopping.aborted) throw new UnavailableError('the runner is stopping');
    },
    async endAttended({ sessionId }) {
      await peers.registry.endSession({ sessionId, note: 'Its workflow was cancelled.' });
    },
  };

  return {
    activities,
    async onEvent({ type, projectId, data: { sessionId, agent } }) {
      if (type === 'session_requested' && sessionId && agent) await start({ sessionId, projectId, agent });
    },
    async sweep() {
      const { sessions } = await peers.registry.listSessions({});
      const elsewhere = sessions.filter(({ id, kind }) => isAttended(kind) && !running.has(id));
      await Promise.all(
        elsewhere.map(({ id, projectId, agent }) => start({ sessionId: id, projectId, agent })),
      );
    },
  };
};

function isAttended(kind: string): boolean {
  return kind === 'interactive' || kind === 'headless';
}
