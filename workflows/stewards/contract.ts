import type { ActivityOptions } from '@temporalio/workflow';

export interface RunInput {
  runId: string;
  /** Which turn of the run it is. */
  number: number;
  projectId: string;
  agent: string;
  focus: string;
  dryRun: boolean;
  traceparent?: string;
}

export interface RunEnding {
  status: 'completed' | 'failed' | 'cancelled' | 'queued';
  summary?: string;
  taskId?: string;
  checkedCommit?: string;
}

export interface RunTimers {
  heartbeatMs: number;
  /** How long a runner has to take up work on its own task queue. */
  runnerMs: number;
}

/** For work of any length that outlasts crashes and outages. A fault that would recur is not retryable. */
export function patiently({ heartbeatMs }: RunTimers): ActivityOptions {
  return {
    startToCloseTimeout: '365 days',
    heartbeatTimeout: heartbeatMs,
    retry: { initialInterval: '200 ms', maximumInterval: '5 seconds' },
    allowEagerDispatch: false,
  };
}
