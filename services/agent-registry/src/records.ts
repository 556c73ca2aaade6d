// What the registry stores. Agents, sessions, runs and playbooks have their records in their own folders.
import type { Digest } from '@steward/api/agent_registry/v1/digest';
import type { PausedAccount, Usage } from '@steward/api/agent_registry/v1/limit';
import type { Behaviors } from '@steward/api/agent_registry/v1/role';
import type { PermissionRequest, TranscriptEntry } from '@steward/api/agent_registry/v1/session';
import type { Runner } from '@steward/api/internal/agent_registry/v1/run';
import type { HasOutbox, Role } from '@steward/service';
import type { AgentRecord } from './agents/agent';
import type { Scope } from './scope';
import type { Sealed } from './tokens/secret';

export interface RoleDefinitionRecord extends Scope {
  _id: string;
  name: string;
  role: AgentRecord['role'];
  systemPrompt: string;
  workerMode?: AgentRecord['workerMode'];
  tags: string[];
  /** Holds no empty text. */
  behaviors: Behaviors;
  createdBy: string;
  createdAt: Date;
  /** The token and the request id of its creation. */
  request?: string;
}

/** Which token holds a name, and what its agent says that it is doing. */
export interface PresenceRecord extends Scope {
  /** The agent's id. Removing the agent therefore frees its name. */
  _id: string;
  name: string;
  tokenId: string;
  /** `tokenId` is a session's, and the record counts only while that runs. */
  bySession: boolean;
  purpose?: string;
  application?: string;
  component?: string;
  lastActivityAt: Date;
  /** The latest request ids that changed it. */
  requests?: string[];
}

/** Entries that were reported together. `start` and `end` count the transcript's characters. */
export interface TranscriptPiece {
  sessionId: string;
  start: number;
  end: number;
  entries: TranscriptEntry[];
}

export interface QuestionRecord extends Scope, Omit<PermissionRequest, 'id' | 'expiresAt'> {
  _id: string;
  createdAt?: Date;
  expiresAt: Date;
}

export interface PoolRecord extends HasOutbox {
  cluster: string;
  name: string;
  maxSessions: number;
}

export interface PauseRecord extends Omit<PausedAccount, 'until'>, HasOutbox {
  cluster: string;
  until: Date;
  /** Pauses in a row, with no turn that worked between them. */
  streak: number;
  since: Date;
}

export interface UsageRecord extends Scope, Usage {
  _id: string;
  sessionId: string;
  agent: string;
  taskId?: string;
  at: Date;
  /** Set once it is part of the totals. */
  counted?: true;
}

/** What a project or an agent has used in a day, in a month or in all. */
export interface TotalRecord extends Usage {
  _id: string;
}

export interface BudgetRecord extends Scope, HasOutbox {
  agent?: string;
  period: 'day' | 'month' | 'total';
  costUsd?: number;
  tokens?: number;
}

export interface TokenRecord extends Sealed, HasOutbox {
  cluster: string;
  role: Role;
  name: string;
  createdAt: Date;
  revokedAt?: Date;
  requestId?: string;
}

export interface ChannelRecord extends Scope {
  _id: string;
  name: string;
  kind: 'agent' | 'named' | 'inbox';
  readSequence: number;
  request?: string;
}

export interface MessageRecord extends Scope, HasOutbox {
  channelId: string;
  channel: string;
  sequence: number;
  sender: string;
  /** Of a message that is a webhook's digest. */
  digest?: Digest;
  kind: string;
  content: string;
  taskId?: string;
  ofState?: boolean;
  permissionId?: string;
  forwardedTo?: string[];
  /** It is for a worker that dispatch starts, and no task has it yet. */
  awaitsTask?: true;
  expired?: true;
  createdAt: Date;
  request?: string;
}

export interface WebhookRecord extends Scope {
  _id: string;
  sealedUrl: string;
  origin: string;
  format: 'json' | 'slack';
  /** The channels are the queue: a webhook only keeps its position in each. */
  follows: { channelId: string; channel: string; delivered: number }[];
  /** `since` is where the last digest ended. */
  digest?: { schedule: string; timezone: string; nextAt: Date; since: Date };
  /** The end of a replica's lease to deliver, or of the wait after a failure. */
  notBefore: Date;
  /** Names the latest lease, whose replica alone may write. */
  lease?: string;
  /** In a row. */
  failures: number;
  lastError?: string;
  createdAt: Date;
  request?: string;
}

/** Holds a user's event until it is published, and its request for a while longer. */
export interface EventRecord extends HasOutbox {
  request?: string;
  expiresAt: Date;
}

export interface RunnerRecord extends Runner {
  _id: string;
  cluster: string;
  expiresAt: Date;
}
