import type { NatsConnection } from '@nats-io/transport-node';
import type { Lifecycle } from '../lifecycle/lifecycle';

export const STREAM = 'STEWARD_EVENTS';

const LOOK_MS = 2000;
const REPAIR_ANYWAY_MS = 5 * 60_000;

export function subject(cluster: string, type: string): string {
  return `steward.events.${cluster}.${type}`;
}

/** NATS may come back without a stream or a consumer, as after a full disk. So each new connection runs `repair`. */
export function keepRepaired(
  nats: NatsConnection,
  { every }: Lifecycle,
  what: string,
  repair: () => Promise<unknown>,
) {
  const state = () => ({ connection: [nats.info?.server_id, nats.info?.client_id].join(), at: Date.now() });
  let repaired = state();
  every(`the repair of ${what}`, LOOK_MS, async () => {
    const now = state();
    if (now.connection === repaired.connection && now.at - repaired.at < REPAIR_ANYWAY_MS) return;
    await repair();
    repaired = now;
  });
}
