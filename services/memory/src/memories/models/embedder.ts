import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDuplicate, type Logger } from '@steward/service';
import { Binary, type Filter } from 'mongodb';
import { holdsSecret, type MemoryRecord } from '../memory';
import type { Store } from '../store';
import type { Embeddings } from './embeddings';
import { EMBED_TIMEOUT_MS } from './source';
import { textToEmbed } from './text';

const BATCH = 32;
/** After a batch that was not full. A batch costs the services the same whatever its size. */
const GATHER_MS = 500;
const SHORT_TEXT = 400;
const RETRY_REFUSED_MS = 3600_000;

/** Returns what gives a vector to every memory that lacks one from this model. It throws in an outage. */
export function embedder(store: Store, embeddings: Embeddings, log: Logger, stopping: AbortSignal) {
  const leases = store.db.collection<{ _id: string; holder: string; until: Date }>('memoryLeases');
  const holder = randomUUID();

  /** Only saves replicas from paying for the same vectors: each write is safe without it. */
  async function takeLease(): Promise<boolean> {
    try {
      await leases.updateOne(
        { _id: 'embedder', $or: [{ holder }, { until: { $lt: new Date() } }] },
        { $set: { holder, until: new Date(Date.now() + EMBED_TIMEOUT_MS) } },
        { upsert: true },
      );
      return true;
    } catch (error) {
      if (isDuplicate(error)) return false;
      throw error;
    }
  }

  /** New memories come first, so that they do not wait for a change of model to finish. */
  async function nextBatch(model: string): Promise<MemoryRecord[]> {
    const { dimensions } = embeddings;
    const filters: Filter<MemoryRecord>[] = [
      { 'embedding.model': { $ne: model } },
      ...(dimensions ? [{ $lt: dimensions }, { $gt: dimensions }] : []).map((other) => ({
        'embedding.model': model,
        'embedding.dimensions': other,
      })),
      { 'embedding.retryAt': { $lt: new Date() } },
    ];
    for (const filter of filters) {
      const records = await store.memories.find(filter, { limit: BATCH }).toArray();
      if (records.length > 0) return records;
    }
    return [];
  }

  async function keep(records: MemoryRecord[], embeddingOf: (n: number) => MemoryRecord['embedding']) {
    for (const project of new Map(records.map((record) => [record.projectId, record])).values()) {
      const ids = records.map(({ _id }) => _id);
      await store.change(project, ids, (found) =>
        records.flatMap((sent, n) => {
          const record = found.get(sent._id);
          return record && textToEmbed(record) === textToEmbed(sent)
            ? { ...record, embedding: embeddingOf(n) }
            : [];
        }),
      );
    }
  }

  /** Halves a batch that fails while the endpoint works, to find the texts at fault. */
  async function embed(model: string, records: MemoryRecord[], length?: number): Promise<void> {
    if (records.length === 0) return;
    const texts = records.map(textToEmbed);
    const result = await embeddings.ofTexts(texts, length);
    if (result.outcome === 'ok') {
      return keep(records, (n) => {
        const vector = new Uint8Array(result.embeddings[n]?.vector ?? []);
        return {
          model,
          dimensions: vector.length,
          vector: new Binary(vector),
          isFamiliar: result.embeddings[n]?.isFamiliar,
        };
      });
    }
    if (result.status === 429 || (await embeddings.ofTexts(['test'])).outcome === 'failed')
      throw new Error(result.problem);
    if (records.length > 1) {
      await embed(model, records.slice(0, records.length >> 1));
      return embed(model, records.slice(records.length >> 1));
    }
    if (length === undefined) return embed(model, records, SHORT_TEXT);
    log.warn({ memoryId: records[0]?._id, problem: result.problem }, 'a memory cannot be embedded');
    return keep(records, () => ({ model, retryAt: new Date(Date.now() + RETRY_REFUSED_MS) }));
  }

  return async (): Promise<void> => {
    const { model, status, kind } = embeddings.source;
    // Only a call can tell that an endpoint is back.
    if (!model || (kind === 'local' && status.state !== 'ready')) return;
    if ((await nextBatch(model)).length === 0) return;
    try {
      while (!stopping.aborted && embeddings.source.model === model && (await takeLease())) {
        const records = await nextBatch(model);
        if (records.length === 0) return;
        await keep(records.filter(holdsSecret), () => ({ model }));
        await embed(
          model,
          records.filter((record) => !holdsSecret(record)),
        );
        if (records.length < BATCH) await sleep(GATHER_MS, undefined, { signal: stopping });
      }
    } finally {
      await leases.deleteOne({ _id: 'embedder', holder });
    }
  };
}
