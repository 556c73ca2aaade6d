import type { Permissions } from '@steward/api/agent_registry/v1/agent';
import type { Session } from '@steward/api/agent_registry/v1/session';
import type {
  Bookmark,
  Program,
  Session as RunnerSession,
} from '@steward/api/internal/agent_registry/v1/session';
import type { HasOutbox } from '@steward/service';
import type { Scope } from '../scope';
import type { Sealed } from '../tokens/secret';

export const outcomes = ['completed', 'unchanged', 'failed', 'interrupted', 'postponed'] as const;

export interface SessionRecord extends Scope, Sealed, HasOutbox {
  agent: string;
  role: string;
  kind: 'task' | 'review' | 'run' | 'interactive' | 'headless';
  /** Which of the agent's slots it holds. A unique index over running sessions makes taking one atomic. */
  slot: number;
  pool?: string;
  poolSlot?: number;
  /** Which of the cluster's runners' slots it holds, if they have a limit. */
  runnerSlot?: number;
  /** Set for a director, of which a unique index lets a project run one. */
  directs?: true;
  running: boolean;
  /** Sorts newest first. */
  rank: string;

  program: Program;
  permissions?: Permissions;
  stuckAfterMs: number;
  permissionTimeoutMs: number;
  initialPrompt?: string;
  workingDirectory?: string;
  request?: string;

  taskId?: string;
  /** Set if that task is a fix. */
  rootId?: string;
  /** As in `Caller`. */
  runId?: string;
  recurring?: boolean;
  /** 0 until a runner starts it. A session without a task gets a new one on each runner that takes it over. */
  generation: number;
  /** The last report of this generation, and the length of the transcript with it. */
  sequence: number;
  transcriptLength: number;
  bookmark?: Bookmark;
  commit?: string;
  stopRequested?: boolean;
  outcome?: (typeof outcomes)[number];
  note?: string;
  reservedAt: Date;
  endedAt?: Date;
  /** Its transcript has been removed. */
  expired?: true;
}

/** Matches the sessions that an agent has running. */
export function runningFor({ cluster, projectId, name }: Scope & { name: string }) {
  return { cluster, projectId, agent: name, running: true };
}

export function forRunner(session: SessionRecord): RunnerSession {
  const { _id: id, permissions, stopRequested = false } = session;
  return { ...session, id, permissions, stopRequested };
}

export function toSession(session: SessionRecord): Session {
  const { _id, running, stopRequested, generation, program, reservedAt, endedAt } = session;
  const live = stopRequested ? 'stopping' : generation === 0 ? 'starting' : 'running';
  const status = running ? live : 'ended';
  const givenSequence = session.bookmark?.givenSequence ?? 0;
  return { ...session, ...program, id: _id, status, startedAt: reservedAt, endedAt, givenSequence };
}
