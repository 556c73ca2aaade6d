import { TitleServiceDefinition } from '@steward/api/internal/memory/v1/title';
import type { SearchStatus } from '@steward/api/memory/v1/memory';
import type { Embedding } from '@steward/embedding';
import { endpoint, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import type { Store } from '../store';
import type { Embeddings } from './embeddings';

const [BUSY_MS, STARTING_MS, UNUSED_MS] = [1000, 3000, 300_000];

export async function searchStatus(
  store: Store,
  embeddings: Embeddings | undefined,
  cluster: string,
): Promise<SearchStatus> {
  if (!embeddings) return { mode: 'keyword', state: 'off', waiting: 0 };
  const { kind, model, status } = embeddings.source;
  const waiting = model
    ? await store.memories.countDocuments({ cluster, 'embedding.model': { $ne: model } })
    : 0;
  const mode = status.state === 'ready' ? 'hybrid' : 'keyword';
  return { mode, source: kind, model, ...status, waiting, wasBusy: embeddings.wasBusy || undefined };
}

export function titleEndpoint(embeddings: Embeddings | undefined): Endpoint {
  const request = z.object({ titles: z.array(z.string()).max(100), isWaitedFor: z.boolean() });

  async function embed({ titles, isWaitedFor }: z.infer<typeof request>): Promise<(Embedding | undefined)[]> {
    if (!embeddings) return [];
    if (isWaitedFor) return Promise.all(titles.map((title) => embeddings.ofSubject(title)));
    await embeddings.source.loaded();
    if (!embeddings.source.isMeasured) return [];
    const result = await embeddings.ofTexts(titles);
    return result.outcome === 'ok' ? result.embeddings : [];
  }

  return endpoint(TitleServiceDefinition, {
    embedTitles: rpc('service', request, async (asked) => {
      const all = await embed(asked);
      const bytesOf = ({ vector, isFamiliar }: Embedding) =>
        isFamiliar ? Buffer.from(vector) : Buffer.alloc(0);
      if (all.length > 0 && all.every((each) => each !== undefined)) return { vectors: all.map(bytesOf) };
      const { isMeasured, kind, model } = embeddings?.source ?? {};
      return { retryAfterMs: isMeasured ? BUSY_MS : kind === 'local' && !model ? STARTING_MS : UNUSED_MS };
    }),
  });
}
