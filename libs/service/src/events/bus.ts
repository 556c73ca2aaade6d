import { isDeepStrictEqual } from 'node:util';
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
import { eventLogOver, identityOf, type EventLog } from './log';
import { openProjectCopies, projectStream, type ProjectCopies } from './project-copies';
import { keepRepaired, STREAM, subject } from './stream';

export interface Bus extends Hints {
  /** Resolves once JetStream has stored the event. Services publish through their outbox instead. */
  publish(event: Event): Promise<void>;
  /** Tells every process that listens, of any cluster's events, at once and with no guarantee. Returns what ends it. */
  listen(types: EventType[], handle: (event: Event) => void): () => void;
  consume: Consume;
  log: EventLog;
  projectCopies: ProjectCopies;
}

const RETENTION_MS = 7 * 24 * 3600_000;

export async function connectBus(config: Config, tokens: OwnTokens, lifecycle: Lifecycle): Promise<Bus> {
  const options = natsOptions(config);
  const nats = await lifecycle.waitFor('NATS', () => connect(options));
  lifecycle.onStop(() => nats.close());

  const manager = await lifecycle.waitFor('JetStream', () => jetstreamManager(nats));
  // A server whose disk has filled may answer pings and store nothing.
  lifecycle.addCheck('NATS', () => manager.getAccountInfo());
  const keepMs = config.get('STEWARD_KEEP_EVENTS');
  const maxAge = keepMs && keepMs > Date.now() ? 0 : nanos(keepMs ?? RETENTION_MS);
  const wanted = [{ name: STREAM, subjects: [subject('*', '>')], max_age: maxAge }, projectStream];
  async function addStreams(): Promise<void> {
    const names = await manager.streams.names().next();
    for (const missing of wanted.filter(({ name }) => !names.includes(name)))
      await manager.streams.add({ ...missing, num_replicas: config.get('STEWARD_NATS_REPLICAS') });

    const info = await manager.streams.info(STREAM);
    const max_age = keepMs ? maxAge : info.config.max_age;
    // A relay that was killed publishes its last events again, however late, and a watch must not show them twice.
    const duplicate_window = Math.min(max_age || Infinity, nanos(RETENTION_MS));
    const settings = { max_age, duplicate_window, description: identityOf(info) };
    if (!isDeepStrictEqual(info.config, { ...info.config, ...settings }))
      await manager.streams.update(STREAM, settings);
  }
  await lifecycle.waitFor('JetStream', addStreams);
  keepRepaired(nats, lifecycle, "NATS's streams", addStreams);
  const stream = jetstream(nats);

  return {
    ...hintsOver(nats),
    consume: consumersOver(nats, lifecycle),
    log: eventLogOver(nats, manager),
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
