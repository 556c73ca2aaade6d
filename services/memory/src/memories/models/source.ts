import type { SearchStatus } from '@steward/api/memory/v1/memory';
import { quantize, type Embedding } from '@steward/embedding';
import { z } from 'zod';
import type { Failure, ModelEndpoint } from './endpoint';

export const EMBED_TIMEOUT_MS = 60_000;

export type Embedded = { outcome: 'ok'; embeddings: Embedding[] } | Failure;

/** Where vectors come from. */
export interface Source {
  readonly kind: 'local' | 'endpoint';
  /** Unknown until a local model's files have been read. */
  readonly model: string | undefined;
  /** Whether this is the model for which we know how near two texts on one subject are. Any model can rank. */
  readonly isMeasured: boolean;
  readonly status: Pick<SearchStatus, 'state' | 'problem' | 'downloadedBytes' | 'totalBytes'>;
  /** Resolves once a model that is only being loaded can answer, or cannot. */
  loaded(): Promise<unknown>;
  embed(texts: string[], priority: 'waited-for' | 'background'): Promise<Embedded>;
}

const isVector = (value: unknown) =>
  Array.isArray(value) && value.length <= 16_384 && value.every(Number.isFinite) && value.some(Boolean);
const item = z.object({ index: z.number().optional(), embedding: z.custom<number[]>(isVector) });

export class EndpointSource implements Source {
  readonly kind = 'endpoint';
  readonly isMeasured = false;
  readonly model: string;
  status: Source['status'] = { state: 'ready' };

  constructor(private readonly endpoint: ModelEndpoint) {
    this.model = endpoint.model;
  }

  loaded = () => Promise.resolve();

  async embed(input: string[]): Promise<Embedded> {
    const schema = z.object({ data: z.array(item).length(input.length) });
    const result = await this.endpoint.post({ input }, schema, EMBED_TIMEOUT_MS);
    if (result.outcome === 'failed') {
      // These are about one text.
      if (![400, 413, 422].includes(result.status ?? 0))
        this.status = { state: 'failed', problem: result.problem };
      return result;
    }
    this.status = { state: 'ready' };
    const data = result.reply.data.sort((a, b) => (a.index ?? 0) - (b.index ?? 0));
    return {
      outcome: 'ok',
      embeddings: data.map(({ embedding }) => ({ vector: quantize(embedding), isFamiliar: true })),
    };
  }
}
