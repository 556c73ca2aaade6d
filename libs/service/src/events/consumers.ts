import { AckPolicy, DeliverPolicy, jetstream, jetstreamManager, type JsMsg } from '@nats-io/jetstream';
import { nanos, type NatsConnection } from '@nats-io/transport-node';
import { Event } from '@steward/api/events/v1/event';
import type { Lifecycle } from '../lifecycle/lifecycle';
import { keepRepaired, STREAM, subject } from './stream';

export type EventHandler = (event: Event) => Promise<void> | void;

/**
 * Gives each event of a cluster to each of the named handlers, in one of the processes that share `group`.
 * Events are handled concurrently. A handler that throws gets the event again after a growing delay, and
 * the other handlers are not affected.
 */
export type Consume = (
  group: string,
  cluster: string,
  handlers: Record<string, EventHandler>,
) => Promise<void>;

const ACK_WAIT_MS = 10_000;
const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 15_000;

export function consumersOver(nats: NatsConnection, lifecycle: Lifecycle): Consume {
  async function deliver(message: JsMsg, handle: EventHandler): Promise<void> {
    if (lifecycle.stopping.aborted) {
      message.nak(FIRST_DELAY_MS);
      return;
    }
    try {
      await handle(Event.decode(message.data));
      message.ack();
    } catch (err) {
      if (nats.isClosed()) return;
      const { consumer, deliveryCount } = message.info;
      lifecycle.log.warn({ err, consumer, subject: message.subject }, 'an event will be delivered again');
      message.nak(Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** (deliveryCount - 1)));
    }
  }

  return async (group, cluster, handlers) => {
    const named = Object.entries(handlers).map(([name, handle]) => ({
      name: `${group}-${name}_${cluster}`,
      handle,
    }));
    const names = named.map(({ name }) => name);
    const add = () => addConsumers(nats, group, cluster, names);
    await lifecycle.waitFor('JetStream', async () => {
      const { consumers } = await jetstreamManager(nats);
      for (const unused of await add()) await consumers.delete(STREAM, unused);
    });
    keepRepaired(nats, lifecycle, `${cluster}'s consumers`, add);
    for (const { name, handle } of named) {
      const consumer = await lifecycle.waitFor('JetStream', () =>
        jetstream(nats).consumers.get(STREAM, name),
      );
      const messages = await consumer.consume({
        max_messages: 1000,
        expires: 5000,
        idle_heartbeat: 1000,
        callback: (message) => void deliver(message, handle),
      });
      lifecycle.onStop(() => messages.close());
    }
  };
}

/**
 * Adds those of `names` that the group lacks, and returns the group's others. A new consumer starts at the first
 * event that any of the old ones has not acknowledged, so a version that adds, renames or splits handlers
 * loses no event and repeats few.
 */
async function addConsumers(nats: NatsConnection, group: string, cluster: string, names: string[]) {
  const { consumers } = await jetstreamManager(nats);
  const filter_subject = subject(cluster, '>');
  const positions = new Map<string, number>();
  for await (const { name, config, ack_floor } of consumers.list(STREAM)) {
    if (name.split(/[-_]/)[0] === group && config.filter_subject === filter_subject)
      positions.set(name, Math.max(ack_floor.stream_seq + 1, config.opt_start_seq ?? 1));
  }
  for (const name of names.filter((it) => !positions.has(it))) {
    await consumers.add(STREAM, {
      durable_name: name,
      filter_subject,
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: positions.size > 0 ? Math.min(...positions.values()) : 1,
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(ACK_WAIT_MS),
      max_ack_pending: 5000,
    });
  }
  return [...positions.keys()].filter((name) => !names.includes(name));
}
