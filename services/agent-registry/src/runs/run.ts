import { present, RefusedError } from '@steward/api';
import type {
  Finding,
  ReportOutcomeRequest,
  Run,
  RunStep,
  RunTrigger,
} from '@steward/api/agent_registry/v1/run';
import type { RunAttempt } from '@steward/api/internal/agent_registry/v1/run';
import { missingRecord, newEvent, runWorkflowId, type Config, type HasOutbox } from '@steward/service';
import type { Collection } from 'mongodb';
import type { Scope } from '../scope';

export const runStatuses = ['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled'] as const;

export interface RunRecord extends Scope, HasOutbox {
  /** From `laneOf`. */
  lane: string;
  focus: string;
  /** Set from the start if only this steward may take it. */
  agentId?: string;
  agent?: string;
  status: (typeof runStatuses)[number];
  trigger: RunTrigger;
  /** What caused it. A unique index makes one run of each cause. */
  key?: string;
  /** Set until a scheduled run ends. A unique index keeps the next from being queued meanwhile. */
  openSchedule?: string;
  dryRun: boolean;
  needsAgent: boolean;
  /** The first run that led to it, and how many of the runs on the way were in each lane. */
  ancestry?: { root: string; lanes: Record<string, number> };
  /** That root, if its own lane is among them more than once. */
  echoOf?: string;

  /** The number of its attempt, under the name that 0.1.0 stored. Each resume begins another, with a workflow of its own. */
  turn: number;
  /** Which of its steward's slots it holds while it runs, under a unique index. */
  slot?: number;
  sessionId?: string;
  generation?: number;

  playbookId?: string;
  playbookVersion?: number;
  steps: RunStep[];
  /** The worktree and the run's folder after the last step that completed. Contents are in base64. */
  commit?: string;
  files?: { path: string; content: string; mode: number }[];
  /** Why that snapshot lacks some of the work. Empty if it has all. */
  unsaved?: string;
  outcome?: ReportOutcomeRequest;
  findings: Finding[];
  summary?: string;
  taskId?: string;
  /** Up to where a docs steward's agent has read the changed pages, or what a cleanup steward has scanned. */
  checkedCommit?: string;

  requests?: string[];
  traceparent?: string;
  /** Sorts newest first. */
  rank: string;
  createdAt: Date;
  startedAt?: Date;
  endedAt?: Date;
  expiresAt?: Date;
  /** Its steps' output has been removed. */
  expired?: true;
}

export const summaryProjection = { steps: 0, findings: 0, files: 0, outbox: 0 };

export const unfinished = { status: { $in: ['queued', 'running', 'waiting'] as RunRecord['status'][] } };

export function hasEnded({ status }: Pick<RunRecord, 'status'>): boolean {
  return !unfinished.status.$in.includes(status);
}

/** `run_changed` wakes the run's workflow, and the other two wake admission. */
export function runEvent(type: 'run_queued' | 'run_changed' | 'run_ended', run: RunRecord) {
  return newEvent(type, { ...run, runId: run._id }, { attempt: String(run.turn), status: run.status });
}

export async function getRun(
  store: { runs: Collection<RunRecord> },
  cluster: string,
  id: string,
): Promise<RunRecord> {
  const run = await store.runs.findOne({ cluster, _id: id }, { projection: { files: 0 } });
  return run ?? missingRecord(store.runs.db, 'run', cluster, id);
}

/** Matches a run only until this attempt has ended. */
export function inAttempt(cluster: string, { runId, attempt }: RunAttempt) {
  return { cluster, _id: runId, turn: attempt, ...unfinished };
}

export function attemptEnded({ runId }: RunAttempt): RefusedError {
  return new RefusedError(`${runId} has ended, or has passed to another runner`, { reason: 'run_ended' });
}

export function toAttempt(run: RunRecord): RunAttempt {
  return { ...run, runId: run._id, attempt: run.turn, agent: present(run.agent) };
}

export function toRun(config: Config, run: RunRecord): Run {
  const { _id: id, cluster, turn: attempt, startedAt, endedAt } = run;
  const ui = config.get('STEWARD_TEMPORAL_UI_URL')?.replace(/\/$/, '');
  const workflow = encodeURIComponent(runWorkflowId(cluster, id, attempt));
  const namespace = config.get('STEWARD_TEMPORAL_NAMESPACE');
  const temporalUrl = ui && startedAt && `${ui}/namespaces/${namespace}/workflows/${workflow}`;
  return { ...run, id, temporalUrl, startedAt, endedAt };
}
