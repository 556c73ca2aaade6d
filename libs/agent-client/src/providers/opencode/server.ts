import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { Usage } from '../../contract';

/** On a busy machine an answer can take many seconds, and without one a limit or a turn's cost is missed. */
const TIMEOUT_MS = 30_000;
const RETRY_PAUSES_MS = [50, 200, 1000, 3000];

const session = z.object({
  cost: z.number(),
  tokens: z.object({
    input: z.number(),
    output: z.number(),
    reasoning: z.number(),
    cache: z.object({ read: z.number(), write: z.number() }),
  }),
});
const retry = z.object({ attempt: z.number(), message: z.string(), next: z.number() });

/** The HTTP server inside `opencode acp`, which knows what ACP leaves out. No answer gives `undefined`. */
export function opencodeServer(port: number, password: string) {
  async function get<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const body = await fetch(`http://127.0.0.1:${port}${path}`, {
      headers: { authorization: `Basic ${btoa(`opencode:${password}`)}` },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
      .then((response) => response.json())
      .catch(() => undefined);
    return schema.safeParse(body).data;
  }

  return {
    async totals(sessionId: string): Promise<Usage | undefined> {
      const found = await get(`/session/${encodeURIComponent(sessionId)}`, session);
      if (!found) return undefined;
      const { input, cache, output, reasoning } = found.tokens;
      return {
        inputTokens: input + cache.read + cache.write,
        outputTokens: output + reasoning,
        costUsd: found.cost,
      };
    },
    /** Just after an error: the request that is to be repeated, if any. `next` is a time in milliseconds. */
    async awaitRetry() {
      for (const pause of RETRY_PAUSES_MS) {
        await sleep(pause, undefined, { ref: false });
        const statuses = await get(
          '/session/status',
          z.record(z.string(), retry.optional().catch(undefined)),
        );
        const waiting = Object.values(statuses ?? {}).find((status) => status !== undefined);
        if (waiting) return waiting;
      }
      return undefined;
    },
  };
}
