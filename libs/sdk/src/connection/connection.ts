import { createClient, openChannel, type Client, type ServiceDefinition } from '@steward/api';
import { AgentServiceDefinition } from '@steward/api/agent_registry/v1/agent';
import { SessionServiceDefinition } from '@steward/api/agent_registry/v1/session';
import { DigestServiceDefinition } from '@steward/api/agent_registry/v1/digest';
import { LimitServiceDefinition } from '@steward/api/agent_registry/v1/limit';
import { PlaybookServiceDefinition } from '@steward/api/agent_registry/v1/playbook';
import { RunServiceDefinition } from '@steward/api/agent_registry/v1/run';
import { TokenServiceDefinition } from '@steward/api/agent_registry/v1/token';
import { EventServiceDefinition } from '@steward/api/events/v1/watch';
import { ProjectServiceDefinition } from '@steward/api/git/v1/project';
import { ProjectFileServiceDefinition } from '@steward/api/git/v1/project_file';
import { LockServiceDefinition } from '@steward/api/lock/v1/lock';
import { PresenceServiceDefinition } from '@steward/api/agent_registry/v1/presence';
import { MemoryServiceDefinition } from '@steward/api/memory/v1/memory';
import { DocumentServiceDefinition } from '@steward/api/memory/v1/document';
import { ErrorServiceDefinition } from '@steward/api/memory/v1/error';
import { MessageServiceDefinition } from '@steward/api/agent_registry/v1/message';
import { RoleServiceDefinition } from '@steward/api/agent_registry/v1/role';
import { IssueServiceDefinition } from '@steward/api/task/v1/issue';
import { PlanServiceDefinition } from '@steward/api/task/v1/plan';
import { QueueServiceDefinition } from '@steward/api/task/v1/queue';
import { ReviewServiceDefinition } from '@steward/api/task/v1/review';
import { TaskServiceDefinition } from '@steward/api/task/v1/task';
import { WhyServiceDefinition } from '@steward/api/task/v1/why';
import { locator, type Access, type ConnectOptions } from './access';
import { strict } from './strict';

/** For calls that may have to clone or fetch a repository, or write a large import. */
export const SLOW = { timeoutMs: 60 * 60_000 };

export interface Connection {
  readonly access: Access;
  /** Aborted by `close`. */
  readonly closed: AbortSignal;
  readonly agents: Client<typeof AgentServiceDefinition>;
  readonly tokens: Client<typeof TokenServiceDefinition>;
  readonly projects: Client<typeof ProjectServiceDefinition>;
  readonly why: Client<typeof WhyServiceDefinition>;
  readonly projectFiles: Client<typeof ProjectFileServiceDefinition>;
  readonly issues: Client<typeof IssueServiceDefinition>;
  readonly plans: Client<typeof PlanServiceDefinition>;
  readonly queue: Client<typeof QueueServiceDefinition>;
  readonly reviews: Client<typeof ReviewServiceDefinition>;
  readonly tasks: Client<typeof TaskServiceDefinition>;
  readonly digests: Client<typeof DigestServiceDefinition>;
  readonly events: Client<typeof EventServiceDefinition>;
  readonly locks: Client<typeof LockServiceDefinition>;
  readonly presence: Client<typeof PresenceServiceDefinition>;
  readonly memories: Client<typeof MemoryServiceDefinition>;
  readonly documents: Client<typeof DocumentServiceDefinition>;
  readonly errors: Client<typeof ErrorServiceDefinition>;
  readonly messages: Client<typeof MessageServiceDefinition>;
  readonly roles: Client<typeof RoleServiceDefinition>;
  readonly sessions: Client<typeof SessionServiceDefinition>;
  readonly limits: Client<typeof LimitServiceDefinition>;
  readonly playbooks: Client<typeof PlaybookServiceDefinition>;
  readonly runs: Client<typeof RunServiceDefinition>;
  /** Follows a local stack that has come back on another port. */
  relocate(): void;
  close(): void;
}

export function openConnection(options: ConnectOptions): Connection {
  const closing = new AbortController();
  const locate = locator(options);
  const connection = {
    ...dial(locate()),
    closed: closing.signal,
    relocate() {
      const access = locate();
      if (access.address === connection.access.address) return;
      connection.channel.close();
      Object.assign(connection, dial(access));
    },
    close() {
      closing.abort(new Error('the connection was closed'));
      connection.channel.close();
    },
  };
  return connection;
}

function dial(access: Access) {
  const channel = openChannel(access.address);
  const { agent } = access;
  const caller = { ...access, ...(agent && { headers: () => ({ 'steward-agent': agent }) }) };
  const client = <S extends ServiceDefinition>(service: S) => createClient(strict(service), channel, caller);
  return {
    access,
    channel,
    agents: client(AgentServiceDefinition),
    tokens: client(TokenServiceDefinition),
    projects: client(ProjectServiceDefinition),
    why: client(WhyServiceDefinition),
    projectFiles: client(ProjectFileServiceDefinition),
    issues: client(IssueServiceDefinition),
    plans: client(PlanServiceDefinition),
    queue: client(QueueServiceDefinition),
    reviews: client(ReviewServiceDefinition),
    tasks: client(TaskServiceDefinition),
    limits: client(LimitServiceDefinition),
    sessions: client(SessionServiceDefinition),
    roles: client(RoleServiceDefinition),
    messages: client(MessageServiceDefinition),
    digests: client(DigestServiceDefinition),
    events: client(EventServiceDefinition),
    errors: client(ErrorServiceDefinition),
    documents: client(DocumentServiceDefinition),
    memories: client(MemoryServiceDefinition),
    presence: client(PresenceServiceDefinition),
    playbooks: client(PlaybookServiceDefinition),
    runs: client(RunServiceDefinition),
    locks: client(LockServiceDefinition),
  };
}
