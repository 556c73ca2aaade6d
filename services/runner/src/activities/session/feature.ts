import { inSpan } from '@steward/service';
import type { SessionActivities, SessionInput } from '@steward/workflows';
import { CompleteAsyncError } from '@temporalio/activity';
import { declineIfShort, type Feature } from '../../host';
import type { SessionResult } from '../../workspace';
import { leftoverCollector } from './leftovers';
import { settle } from './lifecycle';
import { LOST } from './results';
import { runSession } from './session';
import { freshClaims, sessionWorkflowId } from './workflow';

interface Running {
  stop: AbortController;
  ended: Promise<void>;
}

const notRun = {
  cancelled: { outcome: 'interrupted', note: 'Its workflow was cancelled.' },
  declined: { outcome: 'postponed', note: 'Every runner is full, stopping, or low on disk or memory.' },
} satisfies Record<string, SessionResult>;

export const sessionFeature: Feature = (context) => {
  const { runtime, cluster } = context;
  const running = new Map<string, Running>();

  function begin(input: SessionInput): void {
    const { taskId, fence, agent, traceparent } = input;
    const id = sessionWorkflowId(cluster, input);
    if (running.has(id)) return;
    const stop = new AbortController();
    if (runtime.stopping.aborted) stop.abort();
    const ended = inSpan('session', { parent: traceparent, attributes: { taskId, fence, agent } }, () =>
      runSession(context, input, stop),
    )
      .catch((err: unknown) =>
        runtime.log.error({ err, taskId }, 'a session is left for the sweep to settle'),
      )
      .finally(() => running.delete(id));
    running.set(id, { stop, ended: context.machine.load.carry('session', ended) });
  }

  runtime.bus.listen(['claim_ended'], ({ cluster: where, data }) => {
    const id = sessionWorkflowId(where, { taskId: data.taskId ?? '', fence: Number(data.fence) });
    freshClaims.delete(id);
    running.get(id)?.stop.abort();
  });
  runtime.stopping.addEventListener('abort', () => running.forEach(({ stop }) => stop.abort()));
  runtime.onStop(() => Promise.all([...running.values()].map(({ ended }) => ended)));

  const activities: SessionActivities = {
    runSession(input) {
      declineIfShort(context, 'session');
      begin(input);
      throw new CompleteAsyncError();
    },
    awaitSession() {
      throw new CompleteAsyncError();
    },
    settleSession: (input, why) =>
      inSpan('settle session', { parent: input.traceparent }, () =>
        settle(context, input, why ? notRun[why] : LOST),
      ),
  };
  return { activities, sweep: leftoverCollector(context) };
};
