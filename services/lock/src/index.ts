import { batchByKey, purgeProject, removalEndpoint, type Service } from '@steward/service';
import { lockChanger } from './change';
import { deleteLocksOf, sweepLocks } from './holders';
import { lockEndpoint } from './rpc';
import { migrations, openStore, type Holder } from './store';

const SWEEP_MS = 30_000;

export const lockService: Service = {
  name: 'lock',
  requires: [
    'STEWARD_MONGODB_URL',
    'STEWARD_TASK_ADDRESS',
    'STEWARD_AGENT_REGISTRY_ADDRESS',
    'STEWARD_GIT_ADDRESS',
  ],
  migrations,

  async create(runtime) {
    const { bus, peers, log } = runtime;
    const store = openStore(await runtime.database());
    const context = { store, bus, peers, changeLocks: lockChanger(store, bus) };
    return {
      endpoints: [
        lockEndpoint(context, runtime.projects.find),
        removalEndpoint({
          purge: ({ projectId }) => purgeProject(store.db, projectId, [], ['locks.projectId']),
        }),
      ],
      start() {
        const forget = batchByKey(
          async (holders: Holder[], cluster) => {
            await deleteLocksOf(store, cluster, holders).catch((err: unknown) =>
              log.debug({ err, cluster }, 'the sweep will delete these locks'),
            );
            return [];
          },
          { most: 1000, weigh: () => 1 },
        );
        bus.listen(['claim_ended'], ({ cluster, data: { taskId = '', fence, term = 0 } }) => {
          void forget(cluster, { taskId, fence: Number(fence), term: Number(term) });
        });
        void runtime.every('the sweep of locks', SWEEP_MS, () => sweepLocks(context)).wake();
      },
    };
  },
};
