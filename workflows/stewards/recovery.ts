import { ActivityFailure, isCancellation, proxyActivities } from '@temporalio/workflow';
import { patiently, type RunEnding, type RunInput, type RunTimers } from './contract';

export interface StuckTask {
  id: string;
  ageMs: number;
  retried: boolean;
}

export interface RecoveryActivities {
  /** Mends what needs no disk and no judgement, and says where to look for the rest. */
  recoverTasks: (
    input: RunInput,
  ) => Promise<{ stuck: StuckTask[]; runners: { host: string; taskQueue: string }[] }>;
  /** Returns whether it has asked the agent. */
  diagnoseTask: (input: RunInput, task: StuckTask, mayAsk: boolean) => Promise<boolean>;
}

/** Each runner serves these on a task queue of its own. */
export interface RunnerActivities {
  tidyRunner: (input: RunInput) => Promise<void>;
}

export async function recover(input: RunInput, timers: RunTimers): Promise<RunEnding> {
  const { recoverTasks, diagnoseTask } = proxyActivities<RecoveryActivities>(patiently(timers));
  const { stuck, runners } = await recoverTasks(input);
  const missed = await Promise.all(
    runners.map(async ({ host, taskQueue }) => {
      const { tidyRunner } = proxyActivities<RunnerActivities>({
        ...patiently(timers),
        taskQueue,
        scheduleToStartTimeout: timers.runnerMs,
        retry: { maximumAttempts: 1 },
      });
      try {
        await tidyRunner(input);
        return [];
      } catch (error) {
        if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
        return [`The worktrees on ${host} wait for the next run: ${error.cause?.message ?? error.message}.`];
      }
    }),
  );
  // The next run waits for this one, so the agent is given one task in each.
  let hasAsked = false;
  for (const task of stuck) if (await diagnoseTask(input, task, !hasAsked)) hasAsked = true;
  return { status: 'completed', summary: missed.flat().join(' ') || undefined };
}
