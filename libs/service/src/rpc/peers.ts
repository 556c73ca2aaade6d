import { createClient, type Client, type ServiceDefinition } from '@steward/api';
import { AgentServiceDefinition } from '@steward/api/agent_registry/v1/agent';
import { MessageServiceDefinition } from '@steward/api/agent_registry/v1/message';
import { RoleServiceDefinition } from '@steward/api/agent_registry/v1/role';
import { RunServiceDefinition } from '@steward/api/agent_registry/v1/run';
import { SessionServiceDefinition } from '@steward/api/agent_registry/v1/session';
import { ProjectServiceDefinition } from '@steward/api/git/v1/project';
import { FileSectionServiceDefinition } from '@steward/api/internal/agent_registry/v1/project_file';
import { NameServiceDefinition } from '@steward/api/internal/agent_registry/v1/name';
import { RunStateServiceDefinition } from '@steward/api/internal/agent_registry/v1/run';
import { RegistryServiceDefinition } from '@steward/api/internal/agent_registry/v1/session';
import { StaffingServiceDefinition } from '@steward/api/internal/agent_registry/v1/staffing';
import { ChangeServiceDefinition } from '@steward/api/internal/git/v1/change';
import { ConflictServiceDefinition } from '@steward/api/internal/git/v1/conflict';
import { ForgeServiceDefinition } from '@steward/api/internal/git/v1/forge';
import { MirrorServiceDefinition } from '@steward/api/internal/git/v1/mirror';
import { TrackerServiceDefinition } from '@steward/api/internal/git/v1/tracker';
import { TreeServiceDefinition } from '@steward/api/internal/git/v1/tree';
import { GuidanceServiceDefinition } from '@steward/api/internal/memory/v1/guidance';
import { TitleServiceDefinition } from '@steward/api/internal/memory/v1/title';
import { RemovalServiceDefinition } from '@steward/api/internal/removal/v1/removal';
import { RunnerServiceDefinition } from '@steward/api/internal/runner/v1/runner';
import { ProblemServiceDefinition } from '@steward/api/internal/status/v1/health';
import { ClaimServiceDefinition } from '@steward/api/internal/task/v1/claim';
import { GateServiceDefinition } from '@steward/api/internal/task/v1/gate';
import { OutcomeServiceDefinition } from '@steward/api/internal/task/v1/outcome';
import { PullServiceDefinition } from '@steward/api/internal/task/v1/pull';
import { QueueStateServiceDefinition } from '@steward/api/internal/task/v1/queue';
import { RecoveryServiceDefinition } from '@steward/api/internal/task/v1/recovery';
import { RegenerationServiceDefinition } from '@steward/api/internal/task/v1/regeneration';
import { WorkServiceDefinition } from '@steward/api/internal/task/v1/work';
import { LockServiceDefinition } from '@steward/api/lock/v1/lock';
import { ErrorServiceDefinition } from '@steward/api/memory/v1/error';
import { MemoryServiceDefinition } from '@steward/api/memory/v1/memory';
import { IssueServiceDefinition } from '@steward/api/task/v1/issue';
import { QueueServiceDefinition } from '@steward/api/task/v1/queue';
import { TaskServiceDefinition } from '@steward/api/task/v1/task';
import { LRUCache } from 'lru-cache';
import { tokenFor, type OwnTokens } from '../access/own-tokens';
import type { Config, SettingName } from '../config';
import { currentTraceparent } from '../telemetry/tracing';
import { channelPool } from './connections';
import { localServer } from './local';

const directory = {
  tasks: [TaskServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  claims: [ClaimServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  queue: [QueueServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  work: [WorkServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  gates: [GateServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  queues: [QueueStateServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  issues: [IssueServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  pulls: [PullServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  outcomes: [OutcomeServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  regenerations: [RegenerationServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  recovery: [RecoveryServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  runs: [RunServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  runState: [RunStateServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  registry: [RegistryServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  staffing: [StaffingServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  names: [NameServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  fileSections: [FileSectionServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  agents: [AgentServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  sessions: [SessionServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  roles: [RoleServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  messages: [MessageServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  locks: [LockServiceDefinition, 'STEWARD_LOCK_ADDRESS'],
  memories: [MemoryServiceDefinition, 'STEWARD_MEMORY_ADDRESS'],
  guidance: [GuidanceServiceDefinition, 'STEWARD_MEMORY_ADDRESS'],
  titles: [TitleServiceDefinition, 'STEWARD_MEMORY_ADDRESS'],
  errors: [ErrorServiceDefinition, 'STEWARD_MEMORY_ADDRESS'],
  projects: [ProjectServiceDefinition, 'STEWARD_GIT_ADDRESS'],
  mirror: [MirrorServiceDefinition, 'STEWARD_GIT_ADDRESS'],
  forge: [ForgeServiceDefinition, 'STEWARD_GIT_ADDRESS'],
  changes: [ChangeServiceDefinition, 'STEWARD_GIT_ADDRESS'],
  conflicts: [ConflictServiceDefinition, 'STEWARD_GIT_ADDRESS'],
  tracker: [TrackerServiceDefinition, 'STEWARD_GIT_ADDRESS'],
  tree: [TreeServiceDefinition, 'STEWARD_GIT_ADDRESS'],
  gitHealth: [ProblemServiceDefinition, 'STEWARD_GIT_ADDRESS'],
  runnerHealth: [ProblemServiceDefinition, 'STEWARD_RUNNER_ADDRESS'],
  runner: [RunnerServiceDefinition, 'STEWARD_RUNNER_ADDRESS'],
  registryRemoval: [RemovalServiceDefinition, 'STEWARD_AGENT_REGISTRY_ADDRESS'],
  taskRemoval: [RemovalServiceDefinition, 'STEWARD_TASK_ADDRESS'],
  lockRemoval: [RemovalServiceDefinition, 'STEWARD_LOCK_ADDRESS'],
  memoryRemoval: [RemovalServiceDefinition, 'STEWARD_MEMORY_ADDRESS'],
  runnerRemoval: [RemovalServiceDefinition, 'STEWARD_RUNNER_ADDRESS'],
} as const;

/** The other services, as seen from one cluster. */
export type Peers = { readonly [Name in keyof typeof directory]: Client<(typeof directory)[Name][0]> };

export interface PeerConnections {
  peers: (cluster: string) => Peers;
  close: () => void;
}

type AddressSetting = Extract<SettingName, `${string}_ADDRESS`>;

/** Names a service in a sentence, by the setting that has its address. */
export function serviceAt(setting: AddressSetting): string {
  return `the ${setting.split('_').slice(1, -1).join('-').toLowerCase()} service`;
}

/** Connects on first use, so a service needs only the addresses of those that it calls. */
export function connectPeers(config: Config, tokens: OwnTokens): PeerConnections {
  const channels = channelPool(config);

  function connect(service: ServiceDefinition, setting: AddressSetting, cluster: string) {
    const address = config.get(setting);
    return createClient(service, () => channels.to(address), {
      token: tokenFor(tokens, setting),
      cluster,
      name: serviceAt(setting),
      headers: traceHeaders,
      local: () => localServer(address),
    });
  }

  const byCluster = new LRUCache<string, Peers>({
    max: 1000,
    memoMethod(cluster) {
      const peers = {};
      for (const [name, [service, setting]] of Object.entries(directory)) {
        let client: object | undefined;
        Object.defineProperty(peers, name, {
          get: () => (client ??= connect(service, setting, cluster)),
        });
      }
      return peers as Peers;
    },
  });

  return {
    peers: (cluster) => byCluster.memo(cluster),
    close: channels.close,
  };
}

function traceHeaders(): Record<string, string> {
  const traceparent = currentTraceparent();
  return traceparent ? { traceparent } : {};
}
