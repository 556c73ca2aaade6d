import { NotFoundError } from '@steward/api';
import { DEFAULT_CLUSTER, type Event, type Runtime } from '@steward/service';
import type { Machine } from './machine';
import { createAnnouncer } from './announce';
import type { Context, Feature, FeatureParts } from './context';
import type { Temporal } from './temporal';
import { startWorkers } from './worker';

const SWEEP_MS = 10_000;

/** Returns what starts serving STEWARD_CLUSTERS, or else every cluster as it appears. */
export function clusterHost(
  runtime: Runtime,
  temporal: Temporal,
  machine: Machine,
  features: Record<string, Feature>,
) {
  const served = new Set<string>();

  async function serve(cluster: string): Promise<void> {
    if (served.has(cluster) || runtime.stopping.aborted) return;
    served.add(cluster);
    const peers = runtime.peers(cluster);
    const announcer = createAnnouncer(runtime, peers, machine);
    const context: Context = {
      runtime,
      cluster,
      peers,
      getProject: (id) => runtime.projects.find(cluster, id),
      listProjects: () => runtime.projects.list(cluster),
      temporal: temporal.client,
      machine,
      announcer,
    };
    const parts = Object.entries(features).map(([name, feature]) => ({ name, ...feature(context) }));
    await startWorkers(context, temporal.connection, parts);
    const handlers = parts.flatMap(({ name, onEvent }) =>
      onEvent ? [[name, unlessRemoved(context, onEvent)] as const] : [],
    );
    await runtime.bus.consume('runner', cluster, Object.fromEntries(handlers));
    void runtime.every(`the report to ${cluster}`, SWEEP_MS, announcer.report).wake();
    for (const part of parts) {
      void runtime.every(`the ${part.name} sweep of ${cluster}`, SWEEP_MS, async () => part.sweep?.()).wake();
    }
  }

  function serveInBackground(cluster: string): void {
    serve(cluster).catch((err: unknown) => {
      if (!runtime.stopping.aborted) runtime.log.error({ err, cluster }, 'a cluster cannot be served');
    });
  }

  return async (): Promise<void> => {
    const given = runtime.config.get('STEWARD_CLUSTERS');
    await Promise.all((given ?? [DEFAULT_CLUSTER]).map(serve));
    if (given) return;
    runtime.bus.listen(['project_changed'], ({ cluster }) => serveInBackground(cluster));
    void runtime
      .every('the search for clusters', SWEEP_MS, async () => {
        const { clusters } = await runtime.peers(DEFAULT_CLUSTER).mirror.listClusters({});
        clusters.forEach(serveInBackground);
      })
      .wake();
  };
}

/** An event of a project that has been removed would fail, and come again, for as long as it is kept. */
function unlessRemoved({ peers }: Context, handle: NonNullable<FeatureParts['onEvent']>) {
  return async (event: Event): Promise<void> => {
    try {
      await handle(event);
    } catch (error) {
      const removed =
        error instanceof NotFoundError ? (await peers.mirror.listRemovedProjects({})).projects : [];
      if (!removed.some(({ id }) => id === event.projectId)) throw error;
    }
  };
}
