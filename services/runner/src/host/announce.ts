import { hostname } from 'node:os';
import { coalesce, type Peers, type Runtime } from '@steward/service';
import type { Machine } from './machine';

/** Less than the registry takes to forget a runner. */
const KNOWN_MS = 20_000;
const LEAVING_MS = 1000;

export type Announcer = ReturnType<typeof createAnnouncer>;

/** Tells a cluster's registry of this runner, and that it leaves when it stops. */
export function createAnnouncer(runtime: Runtime, { runState }: Peers, machine: Machine) {
  let knownUntil = 0;

  function send(leaving: boolean, timeoutMs?: number) {
    const { detail: shortage, since: shortSince } = machine.shortage() ?? {};
    const runner = { id: machine.id, host: hostname(), shortage, shortSince, slots: machine.load.slots() };
    return runState.reportRunner({ runner, leaving }, { timeoutMs });
  }

  const report = coalesce(async () => {
    if (runtime.stopping.aborted) return;
    const sentAt = Date.now();
    await send(false);
    knownUntil = sentAt + KNOWN_MS;
  });

  // If this is lost, the registry forgets the runner half a minute later.
  runtime.onStop(() => send(true, LEAVING_MS).catch(() => undefined));
  return { report, ensureKnown: () => (Date.now() < knownUntil ? Promise.resolve() : report()) };
}
