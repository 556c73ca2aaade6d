import type { GetStaffingResponse } from '@steward/api/internal/agent_registry/v1/staffing';
import type { Hold } from '@steward/api/task/v1/queue';
import type { GateRecord, QueueRecord } from '../records';
import type { Wait } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';

/** All that the rules of `explain` read about one project. */
export interface Facts {
  /** Dispatch is paused, and reviews with it. */
  paused: boolean;
  queuePaused: boolean;
  /** Follows each command that needs to know the project. Empty if the cluster has only one. */
  projectFlag: string;
  /** Unset while the registry does not answer. */
  staffing?: GetStaffingResponse;
  /** The tasks in question, and as many of those that they wait for as were read. */
  tasks: Map<string, TaskRecord>;
  /** By the id of a task that was set aside: another whose withheld work it holds. */
  withheldBy: Map<string, string>;
  /** By the id of a ready task: the task in progress that has one of its files. */
  filesHeld: Map<string, { by: string; file: string }>;
  /** The ready tasks that dispatch would start now. */
  startable: Set<string>;
  /** By target. */
  queues: Map<string, QueueFacts>;
  runningGates: Pick<GateRecord, '_id' | 'taskIds'>[];
}

export interface QueueFacts {
  record?: QueueRecord;
  holds: Hold[];
  /** By task, from the rules of reviews and stacks. */
  waits: Map<string, Wait | undefined>;
}

export type Reason =
  | 'account_paused'
  | 'awaiting_approval'
  | 'awaiting_push'
  | 'backing_off'
  | 'blocked'
  | 'budget'
  | 'closed'
  | 'deferred'
  | 'draft_plan'
  | 'files_in_use'
  | 'fixing'
  | 'host_refused'
  | 'importing'
  | 'in_review'
  | 'issue_unread'
  | 'landing'
  | 'local_edits'
  | 'no_merge_steward'
  | 'no_reviewer'
  | 'no_runner'
  | 'no_worker'
  | 'paused'
  | 'permission_request'
  | 'pull_request'
  | 'push_rejected'
  | 'queue_fault'
  | 'queued'
  | 'regenerating'
  | 'red_target'
  | 'scheduled'
  | 'service_down'
  | 'stacked'
  | 'starting'
  | 'testing'
  | 'usage_limit'
  | 'workers_busy'
  | 'working';

export interface Answer {
  reason: Reason;
  /** Follows "It" or "which", so that one task's answer can be part of another's. */
  predicate: string;
  next: string;
}

export const answer = (reason: Reason, predicate: string, next: string): Answer => ({
  reason,
  predicate,
  next,
});

/** Gives the answer of a task that another waits for. */
export type Ask = (id: string) => Answer;
