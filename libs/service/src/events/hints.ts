import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from '@nats-io/transport-node';
import { coalesce } from '../lifecycle/coalesce';

export type Hint = 'claims' | 'issues' | 'locks' | 'presence';

/** A hint says that what was read about a project is out of date. Unlike an event it is not stored, and may be lost. */
export interface Hints {
  /** Resolves once NATS has passed it on, so that caches are cleared before a reply. It never fails. */
  hint(what: Hint, scope: { cluster: string; projectId: string }): Promise<void>;
  onHint(hints: Hint[], handle: (projectId: string) => void): void;
}

const LONGEST_WAIT_MS = 250;

export function hintsOver(nats: NatsConnection): Hints {
  let stalled = false;
  const passedOn = coalesce(async () => {
    // While NATS is unreachable only the first caller waits for it.
    if (stalled) return;
    const flushed = nats
      .flush()
      .catch(() => undefined)
      .then(() => (stalled = false));
    stalled = await Promise.race([flushed, sleep(LONGEST_WAIT_MS, true, { ref: false })]);
  });

  return {
    async hint(what, { cluster, projectId }) {
      if (nats.isClosed()) return;
      nats.publish(`steward.hints.${cluster}.${what}`, projectId);
      await passedOn();
    },
    onHint(hints, handle) {
      for (const what of hints) {
        nats.subscribe(`steward.hints.*.${what}`, {
          callback(error, message) {
            if (!error) handle(message.string());
          },
        });
      }
    },
  };
}
