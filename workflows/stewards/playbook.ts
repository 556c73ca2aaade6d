import { ApplicationFailure, proxyActivities, sleep } from '@temporalio/workflow';
import { failureOf, longRunningActivity, onceChanged, reported, type RunInput, type RunResult } from './run';
import { Workspace } from './workspace';

interface Step {
  index: number;
  /** Its number and title. */
  name: string;
  kind: string;
  isConditional: boolean;
  retries: number;
  timeoutMs: number;
}

export interface PlaybookActivities {
  listRemainingSteps: (run: RunInput) => Promise<Step[]>;
  /** Records the step as skipped if its condition does not hold. */
  checkCondition: (run: RunInput, index: number) => Promise<boolean>;
  /** Gives up the run's slot, and says how long the wait still lasts. */
  startWait: (run: RunInput, index: number) => Promise<number>;
  endWait: (run: RunInput, index: number) => Promise<void>;
  /** Gives up the run's slot, and sends the question to the inbox. */
  askQuestion: (run: RunInput, index: number) => Promise<void>;
  /** Undefined until there is an answer. */
  readAnswer: (run: RunInput, index: number) => Promise<{ refusal?: string } | undefined>;
  /** Gives up the run's slot, which it does not get again while its agent is held. */
  waitForAgent: (run: RunInput, summary: string) => Promise<void>;
}

/** Each saves a snapshot when it completes. `retry` tells a step's tries apart. */
export interface StepActivities {
  runCommand: (run: RunInput, index: number, retry: number) => Promise<void>;
  runInstruction: (run: RunInput, index: number, retry: number) => Promise<void>;
  submitChanges: (run: RunInput) => Promise<RunResult>;
}

export type StepFailure = 'stepFailed' | 'agentHeld';

/** A step ends its own command in time, and says so. This is for one that then hangs. */
const SAVE_MS = 3600_000;

/** Temporal refuses a summary of over 400 bytes. */
const summaryOf = ({ name }: Step) => name.slice(0, 100);

const activities = (summary?: string) =>
  proxyActivities<PlaybookActivities>({ ...longRunningActivity, summary });

/** Goes on at the first step that has not finished, so it can always start again from the records. */
export function playbookRun(run: RunInput): Promise<RunResult> {
  const workspace = new Workspace<StepActivities>(run);

  async function runSteps(): Promise<RunResult> {
    for (const step of await activities().listRemainingSteps(run)) {
      const result = await runStep(step).catch((error: unknown) => {
        const failure = failureOf(error);
        throw failure
          ? ApplicationFailure.create({ message: `${step.name} failed. ${failure.message}` })
          : error;
      });
      if (result) return result;
    }
    return workspace.use((on) => on().submitChanges(run));
  }

  async function runStep(step: Step): Promise<RunResult | undefined> {
    const [{ index, kind }, summary] = [step, summaryOf(step)];
    const { checkCondition, startWait, endWait, askQuestion, readAnswer } = activities(summary);
    if (step.isConditional && !(await checkCondition(run, index))) return undefined;

    if (kind === 'wait') {
      await workspace.close();
      await sleep(await startWait(run, index), { summary });
      await endWait(run, index);
    } else if (kind === 'ask') {
      await workspace.close();
      await askQuestion(run, index);
      const { refusal } = await onceChanged(summary, () => readAnswer(run, index));
      if (refusal) return { status: 'cancelled', summary: refusal };
    } else await runWithRetries(step);
    return undefined;
  }

  // The workflow counts the retries, since an activity's own count would not outlast its runner.
  async function runWithRetries(step: Step): Promise<void> {
    const { index, kind, retries, timeoutMs } = step;
    const activity = kind === 'command' ? 'runCommand' : 'runInstruction';
    const options = { summary: summaryOf(step), startToCloseTimeout: timeoutMs + SAVE_MS };
    for (let retry = 0; ;) {
      try {
        await workspace.use((on) => on(options)[activity](run, index, retry));
        return;
      } catch (error) {
        const { type, message = '' } = failureOf(error) ?? {};
        if (type === ('agentHeld' satisfies StepFailure)) {
          await workspace.close();
          await activities().waitForAgent(run, `Step ${index + 1} waits for its agent: ${message}`);
        } else if (type === ('stepFailed' satisfies StepFailure) && retry < retries)
          await sleep(Math.min(60_000, 1000 * 2 ** retry++), { summary: `Retry ${retry} of ${retries}` });
        else throw error;
      }
    }
  }

  return reported(run, () => runSteps().finally(() => workspace.close()));
}
