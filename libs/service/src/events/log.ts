import { EventEmitter } from 'node:events';
import type { JetStreamManager, StreamInfo } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { UnavailableError } from '@steward/api';
import { Event } from '@steward/api/events/v1/event';
import { whenChanged } from '../storage/changes';
import { STREAM, subject } from './stream';

export interface StoredEvent {
  sequence: number;
  storedAt: number;
  bytes: number;
  event: Event;
}

export interface LogExtent {
  /** Differs for a stream that was made anew. */
  identity: string;
  /** The oldest sequence number that is kept, and the newest that was given out. */
  first: number;
  last: number;
}

/** Reads the stored events one by one. A reader holds nothing in NATS, so there is nothing that a restart can lose. */
export interface EventLog {
  extent(): Promise<LogExtent>;
  /** The first event at or after `sequence`, of one cluster or of any. */
  next(sequence: number, cluster?: string): Promise<StoredEvent | undefined>;
  /** Yields at once, after the cluster's events of the wanted types, and now and then. */
  whenPublished(
    cluster: string,
    isWanted: (type: string) => boolean,
    signal: AbortSignal,
  ): AsyncIterable<void>;
}

/** It is kept in the description, since some versions of NATS change a stream's `created` after a restart. */
export const identityOf = ({ config, created }: StreamInfo): string =>
  config.description ?? `Steward's events since ${created}`;

function unavailable(cause: unknown): never {
  const reason = cause instanceof Error ? cause.message : String(cause);
  throw new UnavailableError(`the events cannot be read from NATS: ${reason}`);
}

export function eventLogOver(nats: NatsConnection, { streams }: JetStreamManager): EventLog {
  return {
    async extent() {
      const info = await streams.info(STREAM).catch(unavailable);
      return { identity: identityOf(info), first: info.state.first_seq, last: info.state.last_seq };
    },

    async next(sequence, cluster = '*') {
      // The server has taken `next_by_subj` since 2.9, though the client's type leaves it out.
      const query = { seq: sequence, next_by_subj: subject(cluster, '>') };
      const message = await streams.getMessage(STREAM, query).catch(unavailable);
      if (!message) return undefined;
      const { seq, time, data } = message;
      return { sequence: seq, storedAt: time.getTime(), bytes: data.length, event: Event.decode(data) };
    },

    async *whenPublished(cluster, isWanted, signal) {
      const activity = new EventEmitter();
      const subscription = nats.subscribe(subject(cluster, '>'), {
        callback(error, message) {
          if (!error && isWanted(message.subject.slice(subject(cluster, '').length))) activity.emit('write');
        },
      });
      try {
        yield* whenChanged(activity, signal);
      } finally {
        subscription.unsubscribe();
      }
    },
  };
}
