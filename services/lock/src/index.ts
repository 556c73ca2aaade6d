import { purgeProject, removalEndpoint, serialByKey, type Service } from '@steward/service';
import { sweepLocks } from './holders';
import { lockEndpoint } from './rpc';
import { migrations, openStore } from './store';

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
    const context = { store, bus, peers, serially: serialByKey() };
    return {
      endpoints: [
        lockEndpoint(context, runtime.projects.find),
        removalEndpoint({
          purge: ({ projectId }) => purgeProject(store.db, projectId, [], ['locks.projectId']),
        }),
      ],
      start() {
        bus.listen(['claim_ended'], ({ cluster, data: { taskId = '', fence, term = 0 } }) => {
          store.locks
            .deleteMany({ cluster, taskId, fence: Number(fence), term: Number(term) })
            .catch((err: unknown) => log.debug({ err, taskId }, 'the sweep will delete these locks'));
        });
        void runtime.every('the sweep of locks', SWEEP_MS, () => sweepLocks(context)).wake();
      },
    };
  },
};
