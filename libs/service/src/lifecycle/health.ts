import type { Server } from '@grpc/grpc-js';
import { ProblemServiceDefinition } from '@steward/api/internal/status/v1/health';
import { HealthImplementation } from 'grpc-health-check';
import { z } from 'zod';
import { endpoint, rpc, type Endpoint } from '../rpc/endpoint';
import type { Lifecycle } from './lifecycle';

const REFRESH_MS = 5000;
const RECHECK_MS = 200;

export function problemEndpoint(lifecycle: Lifecycle): Endpoint {
  return endpoint(ProblemServiceDefinition, {
    listProblems: rpc('runner', z.object({}), async () => ({ problems: await lifecycle.problems() })),
  });
}

/**
 * Serves `grpc.health.v1`, with no token, for the whole server and for each of `serviceNames`. The name
 * `live` serves whatever else is unreachable, since a restart would not mend that. So does `started`, from the start
 * to the stop: all replicas share their servers, and most calls work without NATS. Returns what marks the start.
 */
export function serveHealth(
  server: Server,
  serviceNames: string[],
  lifecycle: Lifecycle,
): () => Promise<void> {
  const health = new HealthImplementation({ live: 'SERVING', started: 'NOT_SERVING' });
  let shown: boolean | undefined;
  function show(healthy: boolean): void {
    if (healthy === shown) return;
    shown = healthy;
    for (const name of ['', ...serviceNames]) health.setStatus(name, healthy ? 'SERVING' : 'NOT_SERVING');
  }

  show(false);
  health.addToServer(server);
  lifecycle.stopping.addEventListener('abort', () => {
    show(false);
    health.setStatus('started', 'NOT_SERVING');
  });
  let recheck: NodeJS.Timeout | undefined;
  const loop = lifecycle.every('the health check', REFRESH_MS, async () => {
    show((await lifecycle.problems()).length === 0);
    // Whoever waits for it to start or recover should not wait for the next interval too.
    clearTimeout(recheck);
    if (!shown) recheck = setTimeout(() => void loop.wake(), RECHECK_MS).unref();
  });
  return () => {
    if (!lifecycle.stopping.aborted) health.setStatus('started', 'SERVING');
    return loop.wake();
  };
}
