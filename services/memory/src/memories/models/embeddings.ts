import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { within } from '../pace';
import { findSecret } from '@steward/secret-scan';
import type { Failure, ModelEndpoint } from './endpoint';

export const EMBED_TIMEOUT_MS = 60_000;
const QUERY_WAIT_MS = 1000;
const REST_MS = 10_000;
const LONGEST_TEXT = 2000;

const isVector = (value: unknown) =>
  Array.isArray(value) && value.length <= 16_384 && value.every(Number.isFinite) && value.some(Boolean);
const item = z.object({ index: z.number().optional(), embedding: z.custom<number[]>(isVector) });

export class Embeddings {
  /** The length of the latest vector. It can change under one model name, when another server takes over. */
  dimensions: number | undefined;
  readonly #queries = new LRUCache<string, Int8Array>({ max: 1000, ttl: 600_000 });
  #resting: { until: number; failure: Failure } | undefined;

  constructor(private readonly endpoint: ModelEndpoint) {}

  get model(): string {
    return this.endpoint.model;
  }

  /** One vector for each text, from its beginning if it is long. */
  async ofTexts(
    texts: string[],
    length = LONGEST_TEXT,
  ): Promise<{ outcome: 'ok'; vectors: Int8Array[] } | Failure> {
    const input = texts.map((text) => text.slice(0, length).replace(/\p{Surrogate}$/u, ''));
    const schema = z.object({ data: z.array(item).length(texts.length) });
    const result = await this.endpoint.post({ input }, schema, EMBED_TIMEOUT_MS);
    if (result.outcome === 'failed') return result;
    const data = result.reply.data.sort((a, b) => (a.index ?? 0) - (b.index ?? 0));
    const vectors = data.map(({ embedding }) => quantize(embedding));
    this.dimensions = vectors[0]?.length;
    this.#resting = undefined;
    return { outcome: 'ok', vectors };
  }

  /** Waits only briefly, and not at all for a while after the endpoint has failed. */
  async ofQuery(query: string): Promise<{ outcome: 'ok'; vector: Int8Array } | Failure> {
    if (findSecret(query))
      return { outcome: 'failed', problem: 'The query seems to hold a secret, so it was not embedded.' };
    const known = this.#queries.get(query);
    if (known && known.length === this.dimensions) return { outcome: 'ok', vector: known };
    if (this.#resting && Date.now() < this.#resting.until) return this.#resting.failure;

    // A late answer is still kept: a local model may only have been loading.
    const asked = this.ofTexts([query]).then((result) => {
      if (result.outcome === 'failed') return result;
      const [vector = new Int8Array()] = result.vectors;
      this.#queries.set(query, vector);
      return { outcome: 'ok', vector } as const;
    });
    const late: Failure = { outcome: 'failed', problem: 'The embeddings endpoint did not answer in time.' };
    const result = (await within(QUERY_WAIT_MS, asked)) ?? late;
    // An error that came promptly delayed nobody, and may be about this one query.
    if (result === late) this.#resting = { until: Date.now() + REST_MS, failure: late };
    return result;
  }
}

/** A quarter of the size. Cosines do not depend on the scale, so none is kept. */
function quantize(vector: number[]): Int8Array {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return Int8Array.from(vector.map((value) => Math.round((127 * value) / largest)));
}
