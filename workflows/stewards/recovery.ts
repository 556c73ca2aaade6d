import { proxyActivities } from '@temporalio/workflow';
import { failureOf, longRunningActivity, reported, type RunInput, type RunResult } from './run';
import { onRunner, withWorkspace, type RunFailure } from './workspace';

export interface StuckTask {
  id: string;
  ageMs: number;
  /** The steward has an agent, which has not looked into it yet. */
  wantsAgent: boolean;
}

export interface Diagnosis {
  retry: boolean;
  cause?: string;
  after?: string[];
}

export interface RecoveryActivities {
  /** Mends what needs no disk and no judgement, and gives the tasks that were resumed too often. */
  recoverTasks: (run: RunInput) => Promise<{ stuck: StuckTask[]; isAgentFree: boolean }>;
  /** Tells people of shortages. */
  checkRunners: (run: RunInput) => Promise<{ host: string; taskQueue: string }[]>;
  settleStuckTask: (run: RunInput, task: StuckTask, diagnosis?: Diagnosis) => Promise<void>;
}

export interface RunnerActivities {
  removeStaleWorktrees: (run: RunInput) => Promise<void>;
}

export interface DiagnosisActivities {
  /** Undefined if the agent's account is paused. */
  diagnoseTask: (run: RunInput, taskId: string) => Promise<Diagnosis | undefined>;
}

const { recoverTasks, checkRunners, settleStuckTask } =
  proxyActivities<RecoveryActivities>(longRunningActivity);

export function recoveryRun(run: RunInput): Promise<RunResult> {
  return reported(run, async () => {
    const { stuck, isAgentFree } = await recoverTasks(run);
    const runners = await checkRunners(run);
    const missed = await Promise.all(runners.map(({ host, taskQueue }) => tidy(run, host, taskQueue)));
    // The next run waits for this one, so the agent is given one task in each.
    const chosen = isAgentFree && !run.dryRun ? stuck.find((task) => task.wantsAgent) : undefined;
    for (const task of stuck)
      await settleStuckTask(run, task, task === chosen ? await diagnose(run, task) : undefined);
    return { status: 'completed', summary: missed.flat().join(' ') || undefined };
  });
}

/** Says so if it fails. */
async function tidy(run: RunInput, host: string, taskQueue: string): Promise<string[]> {
  const options = { summary: host, scheduleToStartTimeout: 3000, retry: { maximumAttempts: 1 } };
  try {
    await proxyActivities<RunnerActivities>(onRunner(taskQueue, options)).removeStaleWorktrees(run);
    return [];
  } catch (error) {
    const failure = failureOf(error);
    if (!failure) throw error;
    return [`The worktrees on ${host} wait for the next run: ${failure.message}.`];
  }
}

/** Undefined if the agent is not free. */
async function diagnose(run: RunInput, { id }: StuckTask): Promise<Diagnosis | undefined> {
  try {
    return await withWorkspace(run, (it: DiagnosisActivities) => it.diagnoseTask(run, id), { now: true });
  } catch (error) {
    const failure = failureOf(error);
    if (!failure || failure.type === ('runEnded' satisfies RunFailure)) throw error;
    if (failure.type === ('busy' satisfies RunFailure)) return undefined;
    return { retry: false, cause: `The agent could not be asked. ${failure.message}` };
  }
}
