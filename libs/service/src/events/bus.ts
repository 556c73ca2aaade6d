import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect, nanos } from '@nats-io/transport-node';
import { Event } from '@steward/api/events/v1/event';
import type { OwnTokens } from '../access/own-tokens';
import type { Config } from '../config';
import type { Lifecycle } from '../lifecycle/lifecycle';
import { natsOptions } from './connection';
import { consumersOver, type Consume } from './consumers';
import type { EventType } from './event';
import { hintsOver, type Hints } from './hints';
import { openProjectCopies, projectStream, type ProjectCopies } from './project-copies';
import { keepRepaired, STREAM, subject } from './stream';

export interface Bus extends Hints {
  /** Resolves once JetStream has stored the event. Services publish through their outbox instead. */
  publish(event: Event): Promise<void>;
  /** Tells every process that listens, of any cluster's events, at once and with no guarantee. Returns what ends it. */
  listen(types: EventType[], handle: (event: Event) => void): () => void;
  consume: Consume;
  projectCopies: ProjectCopies;
}

const RETENTION_MS = 7 * 24 * 3600_000;
const DUPLICATES_MS = 120_000;

export async function connectBus(config: Config, tokens: OwnTokens, lifecycle: Lifecycle): Promise<Bus> {
  const options = natsOptions(config);
  const nats = await lifecycle.waitFor('NATS', () => connect(options));
  lifecycle.onStop(() => nats.close());

  const manager = await lifecycle.waitFor('JetStream', () => jetstreamManager(nats));
  // A server whose disk has filled may answer pings and store nothing.
  lifecycle.addCheck('NATS', () => manager.getAccountInfo());
  const keepMs = config.get('STEWARD_KEEP_EVENTS');
  const ages = {
    max_age: keepMs && keepMs > Date.now() ? 0 : nanos(keepMs ?? RETENTION_MS),
    duplicate_window: nanos(Math.min(keepMs ?? RETENTION_MS, DUPLICATES_MS)),
  };
  const wanted = [{ name: STREAM, subjects: [subject('*', '>')], ...ages }, projectStream];
  async function addStreams(): Promise<void> {
    const names = await manager.streams.names().next();
    for (const missing of wanted.filter(({ name }) => !names.includes(name)))
      await manager.streams.add({ ...missing, num_replicas: config.get('STEWARD_NATS_REPLICAS') });
  }
  await lifecycle.waitFor('JetStream', async () => {
    await addStreams();
    if (keepMs) await manager.streams.update(STREAM, ages);
  });
  keepRepaired(nats, lifecycle, "NATS's streams", addStreams);
  const stream = jetstream(nats);

  return {
    ...hintsOver(nats),
    consume: consumersOver(nats, lifecycle),
    projectCopies: await openProjectCopies(nats, tokens),

    async publish(event) {
      await stream.publish(subject(event.cluster, event.type), Event.encode(event).finish(), {
        msgID: event.id,
      });
    },

    listen(types, handle) {
      const subscriptions = types.map((type) =>
        nats.subscribe(subject('*', type), {
          callback(error, message) {
            try {
              if (error) throw error;
              handle(Event.decode(message.data));
            } catch (err) {
              lifecycle.log.warn({ err, type }, 'an event was dropped');
            }
          },
        }),
      );
      return () => subscriptions.forEach((subscription) => subscription.unsubscribe());
    },
  };
}
