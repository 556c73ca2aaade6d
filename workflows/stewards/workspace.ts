import {
  ApplicationFailure,
  CancellationScope,
  proxyActivities,
  TimeoutFailure,
  type ActivityOptions,
} from '@temporalio/workflow';
import { failureOf, longRunningActivity, onceChanged, type RunInput } from './run';

export interface OpenRequest {
  /** Defaults to the snapshot after the last step, or else the target. */
  commit?: string;
  /** Fails as `busy` instead of waiting for a full pool, or for a runner that is short of room. */
  now?: boolean;
}

export interface WorkspaceActivities {
  /** Gives the task queue of the runner that has it. Undefined while the run waits for a slot. */
  openWorkspace: (run: RunInput, request: OpenRequest) => Promise<string | undefined>;
}

export interface CloseActivities {
  closeWorkspace: (run: RunInput) => Promise<void>;
}

/** The types of failure that a workflow acts on. */
export type RunFailure = 'busy' | 'runEnded' | 'runnerLost' | 'runnerFault';

/** Gives the activities that are served by the runner that has the workspace. */
type On<Activities> = (options?: ActivityOptions) => Activities;

/** A step may be what brings its runner down, and with it other tasks' sessions. */
const MOST_LOSSES = 3;

const { openWorkspace } = proxyActivities<WorkspaceActivities>(longRunningActivity);

/** A runner that takes up no work on its own task queue for this long is gone. */
export function onRunner(taskQueue: string, options?: ActivityOptions): ActivityOptions {
  return { ...longRunningActivity, taskQueue, scheduleToStartTimeout: '8 seconds', ...options };
}

/** A run's workspace, which is opened when it is first used, and again after it was closed or lost. */
export class Workspace<Activities> {
  private taskQueue?: string;

  constructor(
    private readonly run: RunInput,
    private readonly request: OpenRequest = {},
  ) {}

  /** If the runner is lost, `work` starts over in a workspace on another. */
  async use<T>(work: (on: On<Activities>) => Promise<T>): Promise<T> {
    for (let losses = 1; ; losses++) {
      const taskQueue = (this.taskQueue ??= await onceChanged('a free slot', () =>
        openWorkspace(this.run, this.request),
      ));
      try {
        return await work((options) => proxyActivities(onRunner(taskQueue, options)) as Activities);
      } catch (error) {
        const failure = failureOf(error);
        const isLost =
          failure instanceof TimeoutFailure || failure?.type === ('runnerLost' satisfies RunFailure);
        if (!isLost && failure?.type !== ('runnerFault' satisfies RunFailure)) throw error;
        this.taskQueue = undefined;
        if (losses < MOST_LOSSES) continue;
        throw isLost ? ApplicationFailure.create({ message: `Its runner was lost ${losses} times.` }) : error;
      }
    }
  }

  /** A runner that misses this closes the workspace when the run's session ends. */
  async close(): Promise<void> {
    const { taskQueue } = this;
    this.taskQueue = undefined;
    if (!taskQueue) return;
    const { closeWorkspace } = proxyActivities<CloseActivities>(
      onRunner(taskQueue, { retry: { maximumAttempts: 1 } }),
    );
    await CancellationScope.nonCancellable(() => closeWorkspace(this.run)).catch(() => undefined);
  }
}

/** `work` names the activities that it uses in its parameter's type. */
export function withWorkspace<T>(
  run: RunInput,
  work: (activities: never) => Promise<T>,
  request?: OpenRequest,
): Promise<T> {
  const workspace = new Workspace<never>(run, request);
  return workspace.use((on) => work(on())).finally(() => workspace.close());
}
