import { join } from 'node:path';
import { inSpan } from '@steward/service';
import type { GateActivities } from '@steward/workflows';
import { Context as Activity } from '@temporalio/activity';
import { projectStore } from '../../workspace/checkout/stores';
import { declineIfShort, heartbeating, tries, type Feature } from '../../host';
import { checkoutPool } from '../../workspace/pool';
import { runGate } from './run';
import type { GateStore } from './test';
import { tryGate } from './trial';

const IDLE_CHECKOUT_MS = 10 * 60_000;

export const gateFeature: Feature = (context) => {
  const { runtime, cluster, machine } = context;
  const stores = new Map<string, GateStore>();
  const running = new Map<AbortController, string>();

  function storeOf(projectId: string): GateStore {
    const base = projectStore(context, projectId, 'gate');
    const store = stores.get(projectId) ?? {
      ...base,
      checkouts: checkoutPool(join(machine.gates, cluster, projectId), base.clone.objects, runtime.log),
    };
    stores.set(projectId, store);
    return store;
  }

  async function trim(idleMs: number): Promise<void> {
    for (const { checkouts } of stores.values()) await checkouts.trim(idleMs);
  }

  runtime.onStop(() => trim(0));
  runtime.bus.listen(['gate_cancelled'], (event) => {
    if (event.cluster !== cluster) return;
    for (const [unwanted, gateId] of running) if (gateId === event.data.gateId) unwanted.abort();
  });

  const activities: GateActivities = {
    async runGate(input) {
      declineIfShort(context);
      const { gateId, projectId, commit, attempt, traceparent } = input;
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
            runGate(
              context,
              storeOf(projectId),
              { ...input, tries: tries() },
              { unwanted, interrupted: interrupted.signal },
            ),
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
            storeOf(input.projectId),
            { ...input, tries: Activity.current().info.attempt },
            Activity.current().cancellationSignal,
          ),
        ),
      ),
  };
  return { activities, sweep: () => trim(IDLE_CHECKOUT_MS) };
};
