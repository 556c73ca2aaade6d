import type { ServiceParts } from '@steward/service';
import type { Context } from '../context';
import { embedder } from './models/embedder';
import { Embeddings } from './models/embeddings';
import { modelEndpoint } from './models/endpoint';
import { guidanceEndpoint, memoryEndpoint } from './rpc';
import { indexCache } from './search/indexes';
import { Store } from './store';
import { importer } from './yaml/imports';

export { memoryIndexes } from './store';

const SWEEP_MS = 5000;

export function memoryParts(context: Context): ServiceParts {
  const { runtime } = context;
  const { config, log, stopping } = runtime;
  const store = new Store(context.db, context.relay);
  const embeddingsEndpoint = modelEndpoint(config, 'EMBEDDINGS', stopping);
  const embeddings = embeddingsEndpoint && new Embeddings(embeddingsEndpoint);
  const chat = modelEndpoint(config, 'CHAT', stopping);
  const openIndex = indexCache(store, embeddings?.model, stopping);
  const imports = importer(store);

  return {
    endpoints: [
      memoryEndpoint({ ...context, store, openIndex, imports, embeddings, chat }),
      guidanceEndpoint({ store, openIndex }),
    ],
    start() {
      void runtime.every('finishing memory imports', SWEEP_MS, () => imports.sweep()).wake();
      if (!embeddings) return;
      const loop = runtime.every('embedding memories', SWEEP_MS, embedder(store, embeddings, log, stopping));
      runtime.bus.listen(['memory_changed'], () => void loop.wake());
      void loop.wake();
    },
  };
}
