import { createCipher, projectMetrics, type Service } from '@steward/service';
import { agentEndpoint } from './agents/rpc';
import type { Context } from './context';
import { digests } from './digest';
import { limitEndpoint } from './limits/rpc';
import { messageEndpoint } from './messages/rpc';
import { startDeliveries } from './messages/webhooks/deliver';
import { migrations } from './migrations';
import { playbookEndpoint } from './playbooks/rpc';
import { nameEndpoint, presenceEndpoint } from './presence/rpc';
import { fileSectionEndpoint } from './project-file/rpc';
import { registryRemoval } from './removal';
import { startRetention } from './retention';
import { overrideFinder } from './roles/overrides';
import { roleEndpoint } from './roles/rpc';
import { registryEndpoint } from './rpc';
import { cancelRunsOf, cancelUnwanted } from './runs/end';
import { runEndpoint } from './runs/rpc';
import { runStateEndpoint } from './runs/state-rpc';
import { sessionEndpoint } from './sessions/rpc';
import { staffingEndpoint } from './sessions/staffing';
import { openStore } from './store';
import { tokenEndpoint } from './tokens/rpc';
import { createMint } from './tokens/secret';

const COUNT_SWEEP_MS = 3000;

export const agentRegistry: Service = {
  name: 'agent-registry',
  requires: [
    'STEWARD_MONGODB_URL',
    'STEWARD_ADMIN_TOKEN',
    'STEWARD_SECRET_KEY',
    'STEWARD_TASK_ADDRESS',
    'STEWARD_MEMORY_ADDRESS',
    'STEWARD_GIT_ADDRESS',
    'STEWARD_RUNNER_ADDRESS',
  ],
  migrations,

  async create(runtime) {
    const db = await runtime.database();
    const store = openStore(db, runtime);
    const mint = createMint(runtime.config.get('STEWARD_SERVICE_TOKEN'));
    const findProject = runtime.projects.find;
    const context: Context = {
      runtime,
      db,
      store,
      findProject,
      findOverrides: overrideFinder(runtime),
      metrics: projectMetrics(findProject),
      mint,
      cipher: createCipher(runtime.config.get('STEWARD_SECRET_KEY')),
      async cancelRuns(steward, after) {
        if (after === 'removal') await cancelRunsOf(store, steward, `${steward.name} was removed.`);
        await cancelUnwanted(store, { cluster: steward.cluster, projectId: steward.projectId });
      },
    };
    const digest = digests(context);
    return {
      endpoints: [
        digest.endpoint,
        agentEndpoint(context),
        roleEndpoint(context),
        presenceEndpoint(context),
        nameEndpoint(context),
        sessionEndpoint(context),
        staffingEndpoint(context),
        limitEndpoint(context),
        tokenEndpoint(context),
        messageEndpoint(context),
        registryEndpoint(context),
        playbookEndpoint(context),
        runEndpoint(context),
        runStateEndpoint(context),
        fileSectionEndpoint(context),
        registryRemoval(context),
      ],
      start() {
        startRetention(context);
        startDeliveries(context);
        digest.start();
        // Counts what a killed replica left, and what an older release's replica stores during an upgrade.
        runtime.every('the counting of usage', COUNT_SWEEP_MS, store.countUsage);
      },
    };
  },
};
