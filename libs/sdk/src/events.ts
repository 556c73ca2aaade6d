import { UnavailableError } from '@steward/api';
import type { WatchedEvent } from '@steward/api/events/v1/watch';
import type { Connection } from './connection/connection';
import { follow } from './connection/follow';

export interface EventWatch {
  /** Defaults to all. `custom.*` stands for every custom event. */
  types?: string[];
  /** The cursor to go on from. With neither this nor `since`, the watch begins when it is first read. */
  after?: string;
  /** Begins with the events from this time on that are still kept. */
  since?: Date;
  /** False ends the watch when it has given what is stored. */
  follow?: boolean;
  /** Called before the first event, and whenever all up to a later cursor has been given. Store it to go on from there. */
  onCursor?: (cursor: string) => void | Promise<void>;
  signal?: AbortSignal;
}

/** These cover the connection's project or, if it names none, the whole cluster. */
export interface EventCalls {
  /**
   * Each event once, in the order in which they were stored. It goes on through outages, until `signal` aborts or
   * the connection is closed, and then throws the reason. Refused with `cursor_expired` or `cursor_foreign`.
   */
  watchEvents(watch?: EventWatch): AsyncIterable<WatchedEvent>;
  /** The cursor of this moment. Take it before you act or read, and a watch from it misses nothing that follows. */
  getEventCursor(): Promise<string>;
}

export function eventCalls(api: Connection, project: string): EventCalls {
  return {
    async *watchEvents({ signal: given, follow: goesOn = true, onCursor, ...wanted } = {}) {
      let request = { project, ...wanted };
      const responses = follow(api, given, (signal) => api.events.watchEvents(request, { signal }));
      for await (const { events, cursor, more } of responses) {
        yield* events;
        request = { ...request, after: cursor, since: undefined };
        await onCursor?.(cursor);
        if (!goesOn && !more) return;
      }
    },

    async getEventCursor() {
      for await (const { cursor } of api.events.watchEvents({ project }, { timeoutMs: 30_000 }))
        return cursor;
      throw new UnavailableError(`${api.access.address} ended the watch`);
    },
  };
}
