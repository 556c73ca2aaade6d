export const BATCH = 1000;

/** A batch ends at `BATCH` items, or sooner once their weights come to 1. */
export async function* inBatches<T>(
  items: AsyncIterable<T>,
  weightOf: (item: T) => number = () => 0,
): AsyncGenerator<T[]> {
  let batch: T[] = [];
  let weight = 0;
  for await (const item of items) {
    weight += weightOf(item);
    if (batch.push(item) < BATCH && weight < 1) continue;
    yield batch;
    [batch, weight] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
