export {
  AlreadyExistsError,
  InvalidInputError,
  NotFoundError,
  PermissionDeniedError,
  RefusedError,
  StewardError,
  UnauthenticatedError,
  UnavailableError,
} from '@steward/api';
export type { Agent, FoundProvider, Permissions, Trigger } from '@steward/api/agent_registry/v1/agent';
export type { Amount, Digest, WaitingItem } from '@steward/api/agent_registry/v1/digest';
export type { Budget, PausedAccount, Pool, Usage } from '@steward/api/agent_registry/v1/limit';
export type { PermissionRequest, Session, TranscriptEntry } from '@steward/api/agent_registry/v1/session';
export type { Channel, Message, Webhook } from '@steward/api/agent_registry/v1/message';
export type { Presence } from '@steward/api/agent_registry/v1/presence';
export type { AgentPrompt, Behaviors, RoleDefinition, RolePrompt } from '@steward/api/agent_registry/v1/role';
export type { Playbook, PlaybookStep } from '@steward/api/agent_registry/v1/playbook';
export type { Finding, Run, RunStep } from '@steward/api/agent_registry/v1/run';
export type { TokenInfo } from '@steward/api/agent_registry/v1/token';
export type {
  Branch,
  CleanupRow,
  Project,
  ProjectSettings,
  Secret,
  UnlandedWork,
} from '@steward/api/git/v1/project';
export type { WatchedEvent } from '@steward/api/events/v1/watch';
export type { ProjectChange } from '@steward/api/git/v1/project_file';
export type { Lock } from '@steward/api/lock/v1/lock';
export type { Document, DocumentHit } from '@steward/api/memory/v1/document';
export type { ErrorGroup } from '@steward/api/memory/v1/error';
export type { Guidance, Memory, MemoryHit, SearchStatus } from '@steward/api/memory/v1/memory';
export type { Intake, Issue, IssueLink } from '@steward/api/task/v1/issue';
export type { TaskMessage } from '@steward/api/task/v1/message';
export type { Plan } from '@steward/api/task/v1/plan';
export type { FailedTest, FlakyTest, Suspect } from '@steward/api/task/v1/evidence';
export type { Gate, PullRequest, Queue } from '@steward/api/task/v1/queue';
export type { Dependant } from '@steward/api/task/v1/review';
export type {
  ApprovalReason,
  HistoryEntry,
  ImportedTask,
  ImportProgress,
  LineComment,
  Review,
  SimilarTask,
  Task,
  TaskConflict,
} from '@steward/api/task/v1/task';
export type { Why } from '@steward/api/task/v1/why';
export type { AgentSettings, NewAgent } from './agents';
export type { ConnectOptions } from './connection/access';
export type { EventWatch } from './events';
export type { ApplyProjectOptions, InitProjectInput, InitProjectResult } from './projects';
export {
  buildAgentPrompt,
  loadRolePrompt,
  type AgentPromptOptions,
  type LoadedPrompt,
  type PromptOptions,
} from './prompts';
export type { UsageReport } from './limits';
export type { DiffOptions, Rejection, TaskDiff } from './reviews';
export type { RunFilter } from './runs';
export type { SessionFilter } from './sessions';
export { connect, type Steward } from './steward';
export type { ImportOptions } from './import-stream';
export type { TaskChanges, TaskFilter } from './tasks';
export type { WaitOptions, WaitProblem, WaitProgress, WaitResult } from './waits/contract';
