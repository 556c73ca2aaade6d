import {
  ActivityFailure,
  CancellationScope,
  isCancellation,
  proxyActivities,
  proxyLocalActivities,
  workflowInfo,
} from '@temporalio/workflow';
import { recover } from './recovery';
import { patiently, type RunEnding, type RunInput, type RunTimers } from './contract';

export interface RunActivities {
  /** Each try goes on at the first step that has not completed, on whichever runner is there. */
  runPlaybook: (input: RunInput) => Promise<RunEnding>;
  tendDocs: (input: RunInput) => Promise<RunEnding>;
  tendCleanup: (input: RunInput) => Promise<RunEnding>;
  wakeQueues: (input: RunInput) => Promise<RunEnding>;
  finishRun: (input: RunInput, ending: RunEnding) => Promise<void>;
  fireSchedule: (schedule: ScheduleInput, tick: string) => Promise<void>;
}

export interface ScheduleInput {
  projectId: string;
  name: string;
}

const { finishRun, fireSchedule, wakeQueues } = proxyLocalActivities<RunActivities>({
  startToCloseTimeout: '30 seconds',
  retry: { initialInterval: '500 ms', maximumInterval: '5 seconds' },
  localRetryThreshold: '1 second',
});

/** One turn of any steward's run. Its trigger, its steward and its report are in the registry. */
export async function stewardRun(input: RunInput, timers: RunTimers): Promise<void> {
  try {
    await finishRun(input, await perform(input, timers));
  } catch (error) {
    if (!isCancellation(error) && !(error instanceof ActivityFailure)) throw error;
    const ending: RunEnding = isCancellation(error)
      ? { status: 'cancelled', summary: 'Its workflow was cancelled.' }
      : {
          status: 'failed',
          summary: `The runner could not carry it out: ${(error as ActivityFailure).cause?.message ?? ''}`,
        };
    await CancellationScope.nonCancellable(() => finishRun(input, ending));
    throw error;
  }
}

function perform(input: RunInput, timers: RunTimers): Promise<RunEnding> {
  if (input.focus === 'recovery') return recover(input, timers);
  if (input.focus === 'merge') return wakeQueues(input);
  const { runPlaybook, tendDocs, tendCleanup } = proxyActivities<RunActivities>(patiently(timers));
  if (input.focus === 'cleanup') return tendCleanup(input);
  return input.focus === 'docs' ? tendDocs(input) : runPlaybook(input);
}

/** What a Schedule starts. It only queues the run, which then waits for a free steward like any other. */
export function scheduledRun(schedule: ScheduleInput): Promise<void> {
  return fireSchedule(schedule, workflowInfo().runId);
}
