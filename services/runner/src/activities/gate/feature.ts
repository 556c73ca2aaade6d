import { inSpan } from '@steward/service';
import type { GateActivities } from '@steward/workflows';
import { declineIfShort, heartbeating, type Feature } from '../../host';
import { trimSpareCheckouts } from '../../workspace';
import { freshGates } from './fresh';
import { runGate } from './run';
import { tryGate } from './trial';

const IDLE_CHECKOUT_MS = 10 * 60_000;

export const gateFeature: Feature = (context) => {
  const { runtime, cluster, machine } = context;
  const running = new Map<AbortController, string>();

  runtime.onStop(() => trimSpareCheckouts(0));
  runtime.bus.listen(['gate_cancelled'], (event) => {
    if (event.cluster !== cluster) return;
    freshGates.delete(event.data.gateId ?? '');
    for (const [unwanted, gateId] of running) if (gateId === event.data.gateId) unwanted.abort();
  });

  const activities: GateActivities = {
    async runGate(input) {
      declineIfShort(context);
      const { gateId, commit, attempt, traceparent } = input;
      const unwanted = new AbortController();
      running.set(unwanted, gateId);
      const gate = inSpan('gate', { parent: traceparent, attributes: { gateId, commit, attempt } }, () =>
        heartbeating(() => runGate(context, input, unwanted)),
      );
      await machine.load.carry('gate', gate).finally(() => running.delete(unwanted));
    },

    tryGate: (input) =>
      inSpan('gate trial', { parent: input.traceparent }, () => heartbeating(() => tryGate(context, input))),
  };
  return { activities, sweep: () => trimSpareCheckouts(machine.shortage() ? 0 : IDLE_CHECKOUT_MS) };
};
