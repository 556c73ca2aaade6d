import { hostname } from 'node:os';
import type { Runner } from '@steward/api/internal/agent_registry/v1/run';
import { coalesce, type Peers, type Runtime } from '@steward/service';
import type { Machine } from './machine';

/** Less than the registry takes to forget a runner. */
const KNOWN_MS = 20_000;
const LEAVING_MS = 1000;

/** Tells a cluster's registry of this runner, and that it leaves when it stops. */
export interface Announcer {
  report: () => Promise<void>;
  /** Reports only if the registry may never have heard of the runner, or may have forgotten it. */
  ensureKnown: () => Promise<void>;
}

export function createAnnouncer(runtime: Runtime, { runState }: Peers, machine: Machine): Announcer {
  let knownUntil = 0;

  function describe(): Runner {
    const { detail, since } = machine.shortage() ?? {};
    return {
      id: machine.id,
      host: hostname(),
      shortage: detail,
      shortSince: since,
      places: machine.load.places(),
    };
  }

  const report = coalesce(async () => {
    if (runtime.stopping.aborted) return;
    const sentAt = Date.now();
    await runState.reportRunner({ runner: describe() });
    knownUntil = sentAt + KNOWN_MS;
  });

  // If this is lost, the registry forgets the runner half a minute later.
  runtime.onStop(() =>
    runState
      .reportRunner({ runner: describe(), leaving: true }, { timeoutMs: LEAVING_MS })
      .catch(() => undefined),
  );
  return { report, ensureKnown: () => (Date.now() < knownUntil ? Promise.resolve() : report()) };
}
