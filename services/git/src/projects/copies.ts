import { serialByKey, type Event, type Runtime } from '@steward/service';
import type { Store } from '../store';
import { toProject } from './project';

/** Keeps the copies in NATS, from which the other services read the projects, as the store has them. */
export function projectCopier({ bus }: Runtime, inCluster: Store['inCluster']) {
  const serially = serialByKey();
  const copy = (cluster: string) =>
    serially(cluster, async () =>
      bus.projectCopies.write(cluster, (await inCluster(cluster)).map(toProject)),
    );

  return {
    /** For the outbox, which tries until it works. Whoever hears of a change finds the new copy. */
    async publish(event: Event): Promise<void> {
      if (['project_changed', 'project_removed'].includes(event.type)) await copy(event.cluster);
      await bus.publish(event);
    },
    /** After an upgrade or a restore, NATS has no copies or another database's. */
    async copyAll(clusters: string[]): Promise<void> {
      await Promise.all([...new Set([...clusters, ...(await bus.projectCopies.clusters())])].map(copy));
    },
  };
}
