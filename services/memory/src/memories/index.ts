import { resolve } from 'node:path';
import type { Runtime, ServiceParts } from '@steward/service';
import type { Context } from '../context';
import { embedder } from './models/embedder';
import { Embeddings } from './models/embeddings';
import { modelEndpoint } from './models/endpoint';
import { LocalSource } from './models/local';
import { titleEndpoint } from './models/rpc';
import { EndpointSource, type Source } from './models/source';
import { guidanceEndpoint, memoryEndpoint } from './rpc';
import { indexCache, snapshotKeeper } from './search/indexes';
import { Snapshots } from './search/snapshots';
import { Store } from './store';
import { importer } from './yaml/imports';

export { memoryIndexes } from './store';

const SWEEP_MS = 5000;

export function memoryParts(context: Context): ServiceParts {
  const { runtime } = context;
  const { config, log, stopping } = runtime;
  const store = new Store(context.db, context.relay);
  const source = sourceOf(runtime);
  const embeddings = source && new Embeddings(source, log);
  const chat = modelEndpoint(config, 'CHAT', stopping);
  const snapshots = new Snapshots(context.db);
  const openIndex = indexCache(store, snapshots, runtime);
  const imports = importer(store);

  return {
    endpoints: [
      memoryEndpoint({ ...context, store, openIndex, imports, embeddings, chat }),
      guidanceEndpoint({ store, openIndex, embeddings }),
      titleEndpoint(embeddings),
    ],
    start() {
      void runtime.every('finishing memory imports', SWEEP_MS, () => imports.sweep()).wake();
      void runtime
        .every('saving search indexes', SWEEP_MS, snapshotKeeper(store, snapshots, openIndex))
        .wake();
      if (!embeddings) return;
      const loop = runtime.every('embedding memories', SWEEP_MS, embedder(store, embeddings, log, stopping));
      runtime.bus.listen(['memory_changed'], () => void loop.wake());
      void embeddings.source.loaded().then(() => loop.wake());
    },
  };
}

function sourceOf(runtime: Runtime): Source | undefined {
  const { config, log, stopping } = runtime;
  const endpoint = modelEndpoint(config, 'EMBEDDINGS', stopping);
  if (endpoint) return new EndpointSource(endpoint);
  if (!config.get('STEWARD_EMBEDDINGS_LOCAL')) return undefined;
  const folder = config.get('STEWARD_EMBEDDINGS_DIR');
  const local = new LocalSource(folder && resolve(folder), log, stopping);
  runtime.onStop(() => local.stop());
  return local;
}
