import { setImmediate } from 'node:timers/promises';
import { outsideTrace } from '../telemetry/tracing';

interface Waiting<Item, Result> {
  item: Item;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/**
 * Runs `work` one at a time for each key, on the items that have gathered since it last began, so that they share
 * one transaction. An item that comes alone does not wait. `work` gives a result for each item, in order. If it
 * throws, each is tried alone, so that it fails only for a fault of its own: it must be safe to repeat.
 * A batch weighs at most `most`, unless its first item does.
 */
export function batchByKey<Item, Result>(
  work: (items: [Item, ...Item[]], key: string) => Promise<Result[]>,
  { most, weigh }: { most: number; weigh: (item: Item) => number },
): (key: string, item: Item) => Promise<Result> {
  const queues = new Map<string, Waiting<Item, Result>[]>();

  async function run(key: string, batch: Waiting<Item, Result>[]): Promise<void> {
    try {
      const results = await work(batch.map(({ item }) => item) as [Item, ...Item[]], key);
      batch.forEach(({ resolve }, index) => resolve(results[index] as Result));
    } catch (error) {
      if (batch.length === 1) batch[0]?.reject(error);
      else for (const one of batch) await run(key, [one]);
    }
  }

  async function drain(key: string, queue: Waiting<Item, Result>[]): Promise<void> {
    await setImmediate();
    while (queue.length > 0) {
      let weight = 0;
      const over = queue.findIndex(({ item }, index) => (weight += weigh(item)) > most && index > 0);
      await run(key, queue.splice(0, over < 0 ? queue.length : over));
    }
    queues.delete(key);
  }

  return (key, item) =>
    new Promise((resolve, reject) => {
      const queue = queues.get(key) ?? [];
      queue.push({ item, resolve, reject });
      if (queues.has(key)) return;
      queues.set(key, queue);
      void outsideTrace(() => drain(key, queue));
    });
}
