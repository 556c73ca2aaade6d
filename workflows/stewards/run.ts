import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  defineSignal,
  isCancellation,
  proxyActivities,
  proxyLocalActivities,
  setHandler,
  workflowInfo,
  type ActivityOptions,
} from '@temporalio/workflow';

/** One attempt of a run. Its trigger, its steward and its report are in the registry. */
export interface RunInput {
  runId: string;
  attempt: number;
  projectId: string;
  agent: string;
  focus: string;
  dryRun: boolean;
  traceparent?: string;
}

export interface RunResult {
  status: 'completed' | 'failed' | 'cancelled';
  summary?: string;
  taskId?: string;
  checkedCommit?: string;
}

export interface RunActivities {
  wakeQueues: (run: RunInput) => Promise<RunResult>;
  reportRun: (run: RunInput, result: RunResult) => Promise<void>;
}

export interface ScheduleActivities {
  fireSchedule: (schedule: { projectId: string; name: string }, tick: string) => Promise<void>;
}

/** The signal that a run has been admitted or answered. The workflow then reads the record. */
export type RunChanged = 'runChanged';

/** For work of any length that outlasts crashes and outages. A fault that would recur is not retryable. */
export const longRunningActivity: ActivityOptions = {
  startToCloseTimeout: '365 days',
  heartbeatTimeout: '8 seconds',
  retry: { initialInterval: '200 ms', maximumInterval: '5 seconds' },
  allowEagerDispatch: false,
};

const { wakeQueues, reportRun } = proxyActivities<RunActivities>(longRunningActivity);

/** Runs a focus's workflow, and reports how it ended. */
export async function reported(run: RunInput, work: () => Promise<RunResult>): Promise<RunResult> {
  let result: RunResult | undefined;
  try {
    return (result = await work());
  } catch (error) {
    const summary = failureOf(error)?.message;
    if (isCancellation(error)) result = { status: 'cancelled', summary: 'Its workflow was cancelled.' };
    else if (summary) result = { status: 'failed', summary };
    throw error;
  } finally {
    const ended = result;
    if (ended) await CancellationScope.nonCancellable(() => reportRun(run, ended));
  }
}

/** What an activity, or the workflow itself, failed with. */
export function failureOf(error: unknown): (Error & { type?: string | null }) | undefined {
  if (isCancellation(error)) return undefined;
  if (error instanceof ActivityFailure) return error.cause;
  return error instanceof ApplicationFailure ? error : undefined;
}

/** Reads now, and again at each signal, until there is something. */
export async function onceChanged<T>(summary: string, read: () => Promise<T | undefined>): Promise<T> {
  for (;;) {
    let hasChanged = false;
    setHandler(defineSignal('runChanged' satisfies RunChanged), () => void (hasChanged = true));
    // A signal that came earlier is covered by this read.
    hasChanged = false;
    const found = await read();
    if (found) return found;
    await condition(() => hasChanged, '1 day', { summary });
  }
}

export function mergeRun(run: RunInput): Promise<RunResult> {
  return reported(run, () => wakeQueues(run));
}

const { fireSchedule } = proxyLocalActivities<ScheduleActivities>({
  startToCloseTimeout: '30 seconds',
  retry: { initialInterval: '500 ms', maximumInterval: '5 seconds' },
  localRetryThreshold: '1 second',
});

/** What a Schedule starts. It only queues the run, which then waits for a free steward like any other. */
export function scheduledRun(schedule: { projectId: string; name: string }): Promise<void> {
  return fireSchedule(schedule, workflowInfo().runId);
}
