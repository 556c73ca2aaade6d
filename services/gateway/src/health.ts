import { createClient, openChannel } from '@steward/api';
import { ProblemServiceDefinition } from '@steward/api/internal/status/v1/health';
import { tokenFor, type Runtime } from '@steward/service';
import type { Upstream } from './grpc-proxy';

export interface Health {
  healthy: boolean;
  services: { name: string; healthy: boolean; problems: string[] }[];
}

const TIMEOUT_MS = 3000;

/** Asks each service about itself, at the time of the call. */
export function healthOf(
  services: (Upstream & { setting: string })[],
  runtime: Runtime,
): () => Promise<Health> {
  const probes = services.map(({ name, address, setting }) => {
    const channel = openChannel(address);
    runtime.onStop(() => channel.close());
    const client = createClient(ProblemServiceDefinition, channel, {
      token: tokenFor(runtime.tokens, setting),
    });
    return async () => {
      const { problems } = await client
        .listProblems({}, { timeoutMs: TIMEOUT_MS })
        .catch((error: unknown) => ({ problems: [error instanceof Error ? error.message : String(error)] }));
      return { name, healthy: problems.length === 0, problems };
    };
  });

  return async () => {
    const results = await Promise.all(probes.map((probe) => probe()));
    return { healthy: results.every(({ healthy }) => healthy), services: results };
  };
}
