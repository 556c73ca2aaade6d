import { RunnerServiceDefinition } from '@steward/api/internal/runner/v1/runner';
import { endpoint, type Service } from '@steward/service';
import { checkHandlers } from './activities/agent/check';
import { interactiveFeature } from './activities/interactive/feature';
import { dispatchFeature } from './control/dispatch/feature';
import { gateFeature } from './activities/gate/feature';
import { trialHandlers } from './activities/gate/rpc';
import { clusterHost, connectTemporal, openMachine, type Feature } from './host';
import { lockfileFeature } from './activities/lockfiles/feature';
import { memoryFeature } from './activities/memory';
import { mergeFeature } from './activities/merge/feature';
import { stewardFeature } from './activities/stewards/feature';
import { reportFeature } from './control/notices/feature';
import { removalFeature, runnerRemoval } from './control/removal';
import { runFeature } from './control/runs';
import { sessionFeature } from './activities/session/feature';
import { triggerFeature } from './control/triggers';
import { expireLargeFiles, expirePackageCaches } from './workspace';

const features: Record<string, Feature> = {
  dispatch: dispatchFeature,
  session: sessionFeature,
  interactive: interactiveFeature,
  gate: gateFeature,
  merge: mergeFeature,
  lockfiles: lockfileFeature,
  memory: memoryFeature,
  notices: reportFeature,
  triggers: triggerFeature,
  runs: runFeature,
  stewards: stewardFeature,
  removal: removalFeature,
};

export const runner: Service = {
  name: 'runner',
  role: 'runner',
  requires: [
    'STEWARD_TEMPORAL_ADDRESS',
    'STEWARD_DATA_DIR',
    'STEWARD_TASK_ADDRESS',
    'STEWARD_AGENT_REGISTRY_ADDRESS',
    'STEWARD_MEMORY_ADDRESS',
    'STEWARD_GIT_ADDRESS',
    'STEWARD_GIT_HTTP_ADDRESS',
    'STEWARD_GATEWAY_ADDRESS',
  ],

  async create(runtime) {
    const [machine, temporal] = await Promise.all([openMachine(runtime.config), connectTemporal(runtime)]);
    expireLargeFiles(runtime, machine);
    expirePackageCaches(runtime, machine);
    return {
      endpoints: [
        endpoint(RunnerServiceDefinition, {
          ...trialHandlers(temporal.client),
          ...checkHandlers(runtime, machine),
        }),
        runnerRemoval(temporal.client),
      ],
      start: clusterHost(runtime, temporal, machine, features),
      drain() {
        runtime.log.info('draining');
        return machine.load.drain();
      },
    };
  },
};
