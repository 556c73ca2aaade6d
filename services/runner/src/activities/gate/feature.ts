import { inSpan } from '@steward/service';
import type { GateActivities } from '@steward/workflows';
import { Context as Activity } from '@temporalio/activity';
import { declineIfShort, heartbeating, tries, type Feature } from '../../host';
import { trimGateWorkspaces } from '../../workspace';
import { runGate } from './run';
import { tryGate } from './trial';

const IDLE_CHECKOUT_MS = 10 * 60_000;

export const gateFeature: Feature = (context) => {
  const { runtime, cluster, machine } = context;
  const running = new Map<AbortController, string>();

  runtime.onStop(() => trimGateWorkspaces(0));
  runtime.bus.listen(['gate_cancelled'], (event) => {
    if (event.cluster !== cluster) return;
    for (const [unwanted, gateId] of running) if (gateId === event.data.gateId) unwanted.abort();
  });

  const activities: GateActivities = {
    async runGate(input) {
      declineIfShort(context);
      const { gateId, commit, attempt, traceparent } = input;
      const activity = Activity.current();
      const unwanted = new AbortController();
      const interrupted = new AbortController();
      activity.cancellationSignal.addEventListener('abort', () => {
        const cause: unknown = activity.cancellationSignal.reason;
        (activity.cancellationDetails?.cancelRequested ? unwanted : interrupted).abort(cause);
      });
      running.set(unwanted, gateId);
      try {
        const gate = inSpan('gate', { parent: traceparent, attributes: { gateId, commit, attempt } }, () =>
          heartbeating(() =>
            runGate(context, { ...input, tries: tries() }, { unwanted, interrupted: interrupted.signal }),
          ),
        );
        await machine.load.carry('gate', gate);
      } finally {
        running.delete(unwanted);
      }
    },

    tryGate: (input) =>
      inSpan('gate trial', { parent: input.traceparent }, () =>
        heartbeating(() =>
          tryGate(
            context,
            { ...input, tries: Activity.current().info.attempt },
            Activity.current().cancellationSignal,
          ),
        ),
      ),
  };
  return { activities, sweep: () => trimGateWorkspaces(IDLE_CHECKOUT_MS) };
};
