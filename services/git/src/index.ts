import { COPY_PROJECTS_MS, createCipher, startRelay, type Service } from '@steward/service';
import { changeEndpoint } from './change/rpc';
import { conflictEndpoint } from './conflicts/rpc';
import { namingGitFaults } from './faults';
import { forgeConnections } from './forge/connections';
import { forgeEndpoint } from './forge/rpc';
import { serveGit } from './http/server';
import { startIssueClock } from './issues/clock';
import { trackerEndpoint } from './issues/rpc';
import { projectFileEndpoint } from './project-file/rpc';
import { projectCopier } from './projects/copies';
import { openRepositories } from './projects/repositories';
import { projectEndpoint } from './projects/rpc';
import { startUpkeep } from './projects/upkeep';
import { startPullSweep } from './pulls/sweep';
import { paces } from './pulls/pace';
import { pullWatches } from './pulls/watch';
import { mirrorEndpoint } from './rpc';
import { migrations, openStore, type Store } from './store';
import { treeEndpoint } from './tree/rpc';
import { branchCleanup } from './work/cleanup';

export const gitService: Service = {
  name: 'git',
  requires: [
    'STEWARD_MONGODB_URL',
    'STEWARD_DATA_DIR',
    'STEWARD_SECRET_KEY',
    'STEWARD_HTTP_LISTEN',
    'STEWARD_AGENT_REGISTRY_ADDRESS',
    'STEWARD_TASK_ADDRESS',
    'STEWARD_LOCK_ADDRESS',
    'STEWARD_MEMORY_ADDRESS',
    'STEWARD_RUNNER_ADDRESS',
  ],
  migrations,

  async create(runtime) {
    const { config } = runtime;
    const db = await runtime.database();
    const copier = projectCopier(runtime, (cluster) => store.inCluster(cluster));
    const store: Store = openStore(db, startRelay(db, ['projects', 'removals'], copier, runtime));
    const copyAll = async () => copier.copyAll(await store.clusters());
    await runtime.waitFor('JetStream', copyAll);
    runtime.every('the copying of projects', COPY_PROJECTS_MS, copyAll);
    const cipher = createCipher(config.get('STEWARD_SECRET_KEY'));
    const repositories = await openRepositories(runtime, store, cipher);
    const cleanup = branchCleanup({ runtime, repositories }, db.collection('cleanups'));
    const context = {
      runtime,
      store,
      cipher,
      repositories,
      cleanup,
      watchOf: pullWatches(),
      paceOf: paces(),
      forges: forgeConnections(config, cipher),
    };
    config.set('STEWARD_GIT_HTTP_ADDRESS', await serveGit(context, config.get('STEWARD_HTTP_LISTEN')));
    return {
      endpoints: [
        projectEndpoint(context),
        projectFileEndpoint(context),
        mirrorEndpoint(context),
        treeEndpoint(context),
        changeEndpoint(context),
        forgeEndpoint(context),
        conflictEndpoint(context),
        trackerEndpoint(context),
      ].map((endpoint) => namingGitFaults(endpoint, runtime.log)),
      start() {
        startUpkeep(context);
        startIssueClock(context);
        startPullSweep(context);
      },
    };
  },
};
