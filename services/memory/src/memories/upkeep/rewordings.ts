import { VectorSet } from '@steward/embedding';
import { overlaps } from '@steward/paths';
import type { MemoryRecord, ProjectKey } from '../memory';
import { paced } from '../pace';
import type { Store } from '../store';
import { mayBeReworded } from './wording';

export interface Rewording {
  of: MemoryRecord;
  /** Whether it is near enough to show to a person, and not only to a chat model. */
  isLikely: boolean;
}

const POSSIBLE = 0.65;
const LIKELY = 0.8;
const CONSIDERED = 4;
/** It bounds the work. Up to 3,000 memories, each is compared with all others. */
const COMPARISONS = 9_000_000;
const LEAST_WINDOW = 200;

/**
 * By id, an earlier memory that it may repeat in other words. `records` go in the order in which they are to be
 * kept. Opposites are as near as rewordings, so nothing here is ever taken for a duplicate without a judge.
 */
export async function findRewordings(
  store: Store,
  project: ProjectKey,
  model: string,
  records: MemoryRecord[],
): Promise<Map<string, Rewording>> {
  const vectors = new Map<string, Int8Array>();
  const stored = store.memories.find(
    { ...project, 'embedding.model': model, 'embedding.isFamiliar': true },
    { projection: { 'embedding.vector': 1 }, hint: { projectId: 1, version: 1 }, batchSize: 1000 },
  );
  for await (const { _id, embedding } of paced(stored))
    if (embedding?.vector) vectors.set(_id, new Int8Array(embedding.vector.value()));

  // In the order of their scopes, so that those about the same files share a window.
  const items = records
    .flatMap((record, place) => {
      const vector = vectors.get(record._id);
      return vector ? { record, place, vector } : [];
    })
    .sort(
      ({ record: a }, { record: b }) => Number(a.scopePath > b.scopePath) - Number(a.scopePath < b.scopePath),
    );
  const reach = Math.max(LEAST_WINDOW, Math.ceil(COMPARISONS / items.length));
  const window = new VectorSet<(typeof items)[0]>(items[0]?.vector.length ?? 0);
  for (const item of items.slice(0, reach)) window.set(item, item.vector);

  const found = new Map<string, Rewording>();
  for await (const [n, { record, place, vector }] of paced(items.entries())) {
    const [leaving, coming] = [items[n - reach - 1], items[n + reach]];
    if (leaving) window.delete(leaving);
    if (coming) window.set(coming, coming.vector);
    const match = window
      .nearest(vector, CONSIDERED, POSSIBLE, (other) => other.place < place)
      .find(
        ([{ record: other }]) => overlaps(other.scopePath, record.scopePath) && mayBeReworded(record, other),
      );
    if (match) found.set(record._id, { of: match[0].record, isLikely: match[1] >= LIKELY });
  }
  return found;
}
