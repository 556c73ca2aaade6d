import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError } from '@steward/sdk';

/** Longer than a restart takes, and shorter than clients wait for an answer. */
const RETRY_FOR_MS = 20_000;
const LONGEST_PAUSE_MS = 1000;

/**
 * A `fetch` that waits for an unreachable gateway: for a while with a message, and for ever with the
 * stream of notifications. It repeats only what the gateway cannot have acted on.
 */
export function retryingFetch(locate: () => URL, onListeningAgain: () => void) {
  let hasListened = false;

  return async (_: string | URL, init: RequestInit = {}): Promise<Response> => {
    const isStream = init.method === 'GET';
    const deadline = isStream ? Infinity : Date.now() + RETRY_FOR_MS;
    for (let pause = 50; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      try {
        const response = await fetch(locate(), init);
        if (response.status === 503) throw new UnavailableError(await response.text());
        if (isStream && response.ok) {
          if (hasListened) onListeningAgain();
          hasListened = true;
        }
        return response;
      } catch (error) {
        if (Date.now() > deadline || !(isStream || wasNotDelivered(error))) throw error;
      }
      await sleep(pause, undefined, { signal: init.signal ?? undefined });
    }
  };
}

export function wasNotDelivered(error: unknown): boolean {
  const code = ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code ?? '';
  return error instanceof UnavailableError || /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E\w+UNREACH)$/.test(code);
}
