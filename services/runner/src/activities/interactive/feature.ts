import { UnavailableError } from '@steward/api';
import type { InteractiveActivities } from '@steward/workflows';
import { Context as Activity } from '@temporalio/activity';
import { declineIfShort, heartbeating, isOpen, type Feature } from '../../host';
import { runInteractiveSession } from './session';

/** Runs the sessions that people start. */
export const interactiveFeature: Feature = (context) => {
  const { runtime, temporal } = context;
  const running = new Map<string, { stop: AbortController; ended: Promise<void> }>();
  runtime.onStop(() => Promise.allSettled([...running.values()].map(({ ended }) => ended)));

  /** Stops the session if its workflow is cancelled or terminated, but not if only this try has timed out. */
  function stopWithWorkflow(activity: Activity, stop: AbortController): void {
    async function check(): Promise<void> {
      if (runtime.stopping.aborted) return;
      const id = activity.info.workflowExecution?.workflowId ?? '';
      if (activity.cancellationDetails?.cancelRequested || !(await isOpen(temporal, id))) stop.abort('stop');
    }
    // If Temporal does not answer, the dispatcher's sweep ends the session.
    activity.cancellationSignal.addEventListener('abort', () => void check().catch(() => undefined));
  }

  const activities: InteractiveActivities = {
    async runInteractiveSession(input) {
      const { sessionId } = input;
      // Heartbeats also stop while a laptop sleeps, and then the next try finds the session alive.
      let run = running.get(sessionId);
      if (!run) {
        declineIfShort(context);
        const stop = new AbortController();
        const ended = runInteractiveSession(context, input, stop).finally(() => running.delete(sessionId));
        running.set(sessionId, (run = { stop, ended }));
      }
      const { stop, ended } = run;
      stopWithWorkflow(Activity.current(), stop);
      await heartbeating(() => ended);
      // The next try asks the registry whether the session has ended.
      if (runtime.stopping.aborted || stop.signal.reason === 'lost')
        throw new UnavailableError('the session has left this runner');
    },
  };
  return { activities };
};
