import type { GetCapacityResponse } from '@steward/api/internal/agent_registry/v1/session';
import { cachedUntil, nameUser, projectMetrics, startRelay, type Service } from '@steward/service';
import { SWEEP_MS, sweepClaims } from './claims/leases';
import { workEndpoint } from './claims/rpc';
import { claimStateEndpoint } from './claims/state-rpc';
import { conflictSweep, FORECAST_MS } from './conflicts/forecast';
import { regenerationEndpoint } from './conflicts/regeneration';
import type { Context } from './context';
import { outcomeEndpoint } from './digest/rpc';
import { countFlakes } from './evidence/flakes';
import { expireGateLogs } from './gates/retention';
import { gateEndpoint } from './gates/rpc';
import { sweepImports } from './imports/import';
import { issueEndpoint } from './issues/rpc';
import { observeBacklog } from './metrics';
import { migrations } from './migrations';
import { planEndpoint } from './plans/rpc';
import { pullEndpoint } from './pull-requests/own/rpc';
import { reopenAllowed } from './queue/refused-hosts';
import { queueEndpoint } from './queue/rpc';
import { queueStateEndpoint } from './queue/state-rpc';
import { recoveryEndpoint } from './recovery/rpc';
import { taskRemoval } from './removal';
import { reviewEndpoint } from './reviews/rpc';
import { TitleVectors } from './similar/meaning';
import { openStore, relayedCollections } from './store';
import { taskEndpoint } from './tasks/rpc';
import { whyEndpoint } from './why/rpc';

const IMPORT_SWEEP_MS = 10_000;
const FLAKES_SWEEP_MS = 2000;
const TITLES_SWEEP_MS = 1000;
const HOSTS_SWEEP_MS = 3000;
/** A queue that misses an event takes this long to look again in any case. */
const STEWARDS_TTL_MS = 30_000;

export const taskService: Service = {
  name: 'task',
  requires: ['STEWARD_MONGODB_URL', 'STEWARD_AGENT_REGISTRY_ADDRESS', 'STEWARD_GIT_ADDRESS'],
  migrations,

  async create(runtime) {
    const { bus, peers, log, noteActivity } = runtime;
    const db = await runtime.database();
    const findProject = runtime.projects.find;
    const relay = startRelay(db, relayedCollections, bus, runtime);
    const store = openStore(db, relay, bus, projectMetrics(findProject));
    const stewards = cachedUntil<GetCapacityResponse>(bus, ['agent_changed'], STEWARDS_TTL_MS);
    const context: Context = {
      store,
      peers,
      log,
      findProject,
      listProjects: runtime.projects.list,
      projectFlag: runtime.projects.flagFor,
      async findStewards(cluster, projectId, fresh) {
        const ask = () => peers(cluster).registry.getCapacity({ projectId });
        const capacity = await stewards(`${cluster}/${projectId}`, ask, fresh);
        return { ...capacity, reviewsOnForge: (await findProject(cluster, projectId)).review === 'forge' };
      },
      titleVectors: new TitleVectors(store, peers),
      useName: nameUser(runtime),
      noteActivity,
    };
    const endpoints = [
      taskEndpoint,
      whyEndpoint,
      outcomeEndpoint,
      planEndpoint,
      issueEndpoint,
      queueEndpoint,
      reviewEndpoint,
      workEndpoint,
      claimStateEndpoint,
      gateEndpoint,
      queueStateEndpoint,
      pullEndpoint,
      recoveryEndpoint,
      taskRemoval,
      regenerationEndpoint,
    ];

    return {
      endpoints: endpoints.map((create) => create(context)),
      start() {
        bus.listen(['task_deferred'], ({ cluster, data }) =>
          log.warn({ cluster, ...data }, 'a task was deferred, and waits for a person'),
        );
        runtime.every('the sweep of refused hosts', HOSTS_SWEEP_MS, () => reopenAllowed(context));
        runtime.every('the sweep of flakes', FLAKES_SWEEP_MS, () => countFlakes(store));
        runtime.every('the sweep of claims', SWEEP_MS, () => sweepClaims(store, new Date()));
        runtime.every('the forecast of conflicts', FORECAST_MS, conflictSweep(context));
        runtime.every('the sweep of imports', IMPORT_SWEEP_MS, () => sweepImports(store, new Date()));
        bus.listen(['task_created', 'project_removed'], ({ projectId }) =>
          context.titleVectors.noteChange(projectId),
        );
        runtime.every('embedding titles', TITLES_SWEEP_MS, () =>
          context.titleVectors.catchUp(runtime.stopping),
        );
        expireGateLogs(runtime, store);
        observeBacklog(store, findProject);
      },
    };
  },
};
