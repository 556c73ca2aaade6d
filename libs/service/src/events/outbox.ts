import { setTimeout as sleep } from 'node:timers/promises';
import type { Db, IndexDescription } from 'mongodb';
import { coalesce } from '../lifecycle/coalesce';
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
/** A burst of writes is relayed at once. A steady stream of them is relayed this often, in batches. */
const STEADY_MS = 100;
const BURST = 20;

/** Publishes the events in these collections' records, at least once, and then removes them. */
export function startRelay(
  db: Db,
  collections: string[],
  bus: Pick<Bus, 'publish'>,
  lifecycle: Lifecycle,
): Relay {
  const [first = '', ...others] = collections;
  const pendingIn = (name: string) => [
    { $match: pending },
    { $limit: BATCH },
    { $project: { outbox: 1, collection: { $literal: name } } },
  ];
  // One round trip looks at them all.
  const pipeline = [
    ...pendingIn(first),
    ...others.map((coll) => ({ $unionWith: { coll, pipeline: pendingIn(coll) } })),
  ];

  async function publish(name: string, records: HasOutbox[]): Promise<void> {
    if (records.length === 0) return;
    const events = records.flatMap(({ outbox }) => outbox);
    await Promise.all(events.map((event) => bus.publish(event)));
    await db.collection<HasOutbox>(name).updateMany(
      { _id: { $in: records.map(({ _id }) => _id) } },
      { $pull: { outbox: { id: { $in: events.map(({ id }) => id) } } } },
      // Losing this write only publishes the events again.
      { writeConcern: { w: 1, journal: false } },
    );
  }

  async function relay(): Promise<void> {
    while (!lifecycle.stopping.aborted) {
      const records = await db
        .collection(first)
        .aggregate<HasOutbox & { collection: string }>(pipeline, { batchSize: BATCH + 1 })
        .toArray();
      const of = (name: string) => records.filter(({ collection }) => collection === name);
      await Promise.all(collections.map((name) => publish(name, of(name))));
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

  const loop = lifecycle.every(`the ${db.databaseName} outbox`, SWEEP_MS, relay);
  let dueAt = 0;
  const paced = coalesce(async () => {
    const now = performance.now();
    dueAt = Math.max(dueAt, now - BURST * STEADY_MS) + STEADY_MS;
    if (dueAt > now) await sleep(dueAt - now, undefined, { ref: false });
    await loop.wake();
  });
  return {
    wake: () => void paced(),
    flush: (waitMs = FLUSH_MS) => Promise.race([loop.wake(), sleep(waitMs, undefined, { ref: false })]),
  };
}
