import { AgentServiceDefinition } from '@steward/api/agent_registry/v1/agent';
import { DigestServiceDefinition } from '@steward/api/agent_registry/v1/digest';
import { LimitServiceDefinition } from '@steward/api/agent_registry/v1/limit';
import { MessageServiceDefinition } from '@steward/api/agent_registry/v1/message';
import { PlaybookServiceDefinition } from '@steward/api/agent_registry/v1/playbook';
import { PresenceServiceDefinition } from '@steward/api/agent_registry/v1/presence';
import { RoleServiceDefinition } from '@steward/api/agent_registry/v1/role';
import { RunServiceDefinition } from '@steward/api/agent_registry/v1/run';
import { SessionServiceDefinition } from '@steward/api/agent_registry/v1/session';
import { TokenServiceDefinition } from '@steward/api/agent_registry/v1/token';
import { EventServiceDefinition } from '@steward/api/events/v1/watch';
import { ProjectServiceDefinition } from '@steward/api/git/v1/project';
import { ProjectFileServiceDefinition } from '@steward/api/git/v1/project_file';
import { LockServiceDefinition } from '@steward/api/lock/v1/lock';
import { DocumentServiceDefinition } from '@steward/api/memory/v1/document';
import { ErrorServiceDefinition } from '@steward/api/memory/v1/error';
import { MemoryServiceDefinition } from '@steward/api/memory/v1/memory';
import { IssueServiceDefinition } from '@steward/api/task/v1/issue';
import { PlanServiceDefinition } from '@steward/api/task/v1/plan';
import { QueueServiceDefinition } from '@steward/api/task/v1/queue';
import { ReviewServiceDefinition } from '@steward/api/task/v1/review';
import { TaskServiceDefinition } from '@steward/api/task/v1/task';
import { WhyServiceDefinition } from '@steward/api/task/v1/why';
import { clientOf } from './transport';

export const api = {
  agents: clientOf(AgentServiceDefinition),
  digests: clientOf(DigestServiceDefinition),
  documents: clientOf(DocumentServiceDefinition),
  errors: clientOf(ErrorServiceDefinition),
  events: clientOf(EventServiceDefinition),
  issues: clientOf(IssueServiceDefinition),
  limits: clientOf(LimitServiceDefinition),
  locks: clientOf(LockServiceDefinition),
  memories: clientOf(MemoryServiceDefinition),
  messages: clientOf(MessageServiceDefinition),
  plans: clientOf(PlanServiceDefinition),
  playbooks: clientOf(PlaybookServiceDefinition),
  presence: clientOf(PresenceServiceDefinition),
  projectFiles: clientOf(ProjectFileServiceDefinition),
  projects: clientOf(ProjectServiceDefinition),
  queue: clientOf(QueueServiceDefinition),
  reviews: clientOf(ReviewServiceDefinition),
  roles: clientOf(RoleServiceDefinition),
  runs: clientOf(RunServiceDefinition),
  sessions: clientOf(SessionServiceDefinition),
  tasks: clientOf(TaskServiceDefinition),
  tokens: clientOf(TokenServiceDefinition),
  why: clientOf(WhyServiceDefinition),
};
