import { createClient, type Client, type ClientOptions } from '@steward/api';
import { AgentServiceDefinition } from '@steward/api/agent_registry/v1/agent';
import { MessageServiceDefinition } from '@steward/api/agent_registry/v1/message';
import { PresenceServiceDefinition } from '@steward/api/agent_registry/v1/presence';
import { RunServiceDefinition } from '@steward/api/agent_registry/v1/run';
import { SessionServiceDefinition } from '@steward/api/agent_registry/v1/session';
import { LockServiceDefinition } from '@steward/api/lock/v1/lock';
import { DocumentServiceDefinition } from '@steward/api/memory/v1/document';
import { ErrorServiceDefinition } from '@steward/api/memory/v1/error';
import { MemoryServiceDefinition } from '@steward/api/memory/v1/memory';
import { PlanServiceDefinition } from '@steward/api/task/v1/plan';
import { QueueServiceDefinition } from '@steward/api/task/v1/queue';
import { TaskServiceDefinition } from '@steward/api/task/v1/task';
import { channelPool, localServer, serviceAt, type Runtime } from '@steward/service';

const publicServices = {
  tasks: [TaskServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  plans: [PlanServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  queue: [QueueServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  locks: [LockServiceDefinition, 'STEWARD_LOCK_ADDRESS'],
  memories: [MemoryServiceDefinition, 'STEWARD_MEMORY_ADDRESS'],
  documents: [DocumentServiceDefinition, 'STEWARD_MEMORY_ADDRESS'],
  errors: [ErrorServiceDefinition, 'STEWARD_MEMORY_ADDRESS'],
  agents: [AgentServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  sessions: [SessionServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  runs: [RunServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  presence: [PresenceServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  messages: [MessageServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
} as const;
type Name = keyof typeof publicServices;

/** The public API, with one caller's token. */
export type Api = { readonly [N in Name]: Client<(typeof publicServices)[N][0]> };

/** All callers share the channels to each service, and a client is made only when a handler reaches for it. */
export function connectApi(runtime: Runtime): (caller: ClientOptions) => Api {
  const channels = channelPool(runtime.config);
  runtime.onStop(channels.close);

  function clientFor(name: Name, caller: ClientOptions) {
    const [service, setting] = publicServices[name];
    const address = runtime.config.get(setting);
    const local = () => localServer(address);
    return createClient(service, channels.to(address), { ...caller, name: serviceAt(setting), local });
  }
  return (caller) => new Proxy({} as Api, { get: (_, name: Name) => clientFor(name, caller) });
}
