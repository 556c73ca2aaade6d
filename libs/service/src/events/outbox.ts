import { setTimeout as sleep } from 'node:timers/promises';
import type { Collection, Db, IndexDescription } from 'mongodb';
import type { Lifecycle } from '../lifecycle/lifecycle';
import { gauge, secondsSince } from '../telemetry/metrics';
import type { Bus } from './bus';
import type { Event } from './event';

/** A record that carries its own unpublished events. */
export interface HasOutbox {
  _id: string;
  outbox: Event[];
}

export interface Relay {
  /** Call after a write that added events. */
  wake(): void;
  /** As `wake`, and waits briefly for the events to go out, so that caches are cleared before a reply. */
  flush(waitMs?: number): Promise<void>;
}

const pending = { 'outbox.id': { $exists: true } };
/** Every collection that is relayed needs this index. */
export const outboxIndex: IndexDescription = { key: { 'outbox.id': 1 }, partialFilterExpression: pending };

const BATCH = 500;
const SWEEP_MS = 3000;
const FLUSH_MS = 500;

/** Publishes the events in these collections' records, at least once, and then removes them. */
export function startRelay(
  db: Db,
  collections: string[],
  bus: Pick<Bus, 'publish'>,
  lifecycle: Lifecycle,
): Relay {
  async function relay(collection: Collection<HasOutbox>): Promise<void> {
    while (!lifecycle.stopping.aborted) {
      const records = await collection.find(pending, { projection: { outbox: 1 }, limit: BATCH }).toArray();
      if (records.length === 0) return;
      const events = records.flatMap(({ outbox }) => outbox);
      await Promise.all(events.map((event) => bus.publish(event)));
      await collection.updateMany(
        { _id: { $in: records.map(({ _id }) => _id) } },
        { $pull: { outbox: { id: { $in: events.map(({ id }) => id) } } } },
        // Losing this write only publishes the events again.
        { writeConcern: { w: 1, journal: false } },
      );
      if (records.length < BATCH) return;
    }
  }

  async function lag(name: string): Promise<number> {
    const [oldest] = await db
      .collection(name)
      .aggregate<{ time: Date }>([
        { $match: pending },
        { $group: { _id: null, time: { $min: { $min: '$outbox.time' } } } },
      ])
      .toArray();
    return oldest ? secondsSince(oldest.time) : 0;
  }
  gauge('steward_outbox_lag_seconds', 'The age of the oldest event that is not yet published', async () => [
    [Math.max(...(await Promise.all(collections.map(lag)))), { database: db.databaseName }],
  ]);

  const loop = lifecycle.every(`the ${db.databaseName} outbox`, SWEEP_MS, async () => {
    await Promise.all(collections.map((name) => relay(db.collection<HasOutbox>(name))));
  });
  return {
    wake: () => void loop.wake(),
    flush: (waitMs = FLUSH_MS) => Promise.race([loop.wake(), sleep(waitMs, undefined, { ref: false })]),
  };
}
