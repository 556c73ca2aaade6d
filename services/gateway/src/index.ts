import type { Service } from '@steward/service';
import { serveDashboard } from './dashboard';
import { eventEndpoint } from './events/rpc';
import { openFrontDoor } from './front-door';
import { createGrpcProxy } from './grpc-proxy';
import { healthOf } from './health';
import { createHttpServer } from './http';
import { serveMcp } from './mcp';
import { projectReadEndpoint, projectReadPaths } from './projects';
import { rateLimit } from './rate-limit';
import { loadReflection } from './reflection';

// Nothing under `steward.internal` is here, so nothing of it can be reached from outside.
const behind = [
  { name: 'task', setting: 'STEWARD_TASK_ADDRESS', prefix: '/steward.task.' },
  { name: 'agent-registry', setting: 'STEWARD_AGENT_REGISTRY_ADDRESS', prefix: '/steward.agent_registry.' },
  { name: 'lock', setting: 'STEWARD_LOCK_ADDRESS', prefix: '/steward.lock.' },
  { name: 'memory', setting: 'STEWARD_MEMORY_ADDRESS', prefix: '/steward.memory.' },
  { name: 'git', setting: 'STEWARD_GIT_ADDRESS', prefix: '/steward.git.' },
  { name: 'runner', setting: 'STEWARD_RUNNER_ADDRESS', prefix: undefined },
] as const;

export const gateway: Service = {
  name: 'gateway',
  requires: ['STEWARD_GIT_HTTP_ADDRESS', ...behind.map(({ setting }) => setting)],

  async create(runtime) {
    const { config } = runtime;
    const reflection = await loadReflection();
    return {
      endpoints: [projectReadEndpoint(runtime), eventEndpoint(runtime)],
      extend: (server) => reflection.addToServer(server),

      async start(ownAddress) {
        const services = behind.map((service) => ({ ...service, address: config.get(service.setting) }));
        const own = ['/grpc.', '/steward.events.', ...projectReadPaths].map((prefix) => ({
          name: 'gateway',
          prefix,
          address: ownAddress,
        }));
        const upstreams = [...own, ...services];
        const limit = rateLimit(config.get('STEWARD_RATE_LIMIT'));
        const grpc = createGrpcProxy(limit, config.get('STEWARD_CONNECTIONS'), (path) =>
          upstreams.find(({ prefix }) => prefix && path.startsWith(prefix)),
        );
        runtime.onStop(grpc.close);

        const health = healthOf(services, runtime);
        runtime.addCheck('a service', async () => {
          if (!(await health()).healthy) throw new Error('see /healthz');
        });
        const http = createHttpServer({
          gitAddress: () => config.get('STEWARD_GIT_HTTP_ADDRESS'),
          health,
          mcp: serveMcp(runtime),
          dashboard: serveDashboard(runtime, grpc),
          limit,
        });
        config.set('STEWARD_GATEWAY_ADDRESS', await openFrontDoor(runtime, grpc.server, http));
      },
    };
  },
};
