import { CancellationScope, isCancellation, proxyActivities } from '@temporalio/workflow';

export interface InteractiveInput {
  sessionId: string;
  projectId: string;
  agent: string;
}

export interface AttendedActivities {
  /** Returns when the session has ended. Each further try takes it over, on whichever runner is there. */
  runAttended: (input: InteractiveInput) => Promise<void>;
  endAttended: (input: InteractiveInput) => Promise<void>;
}

/** Keeps a session that a person started on some runner, until it ends. */
export async function attendedSession(input: InteractiveInput): Promise<void> {
  const retry = { maximumInterval: '5 seconds' } as const;
  const { runAttended } = proxyActivities<AttendedActivities>({
    startToCloseTimeout: '365 days',
    heartbeatTimeout: '8 seconds',
    retry,
  });
  const { endAttended } = proxyActivities<AttendedActivities>({ startToCloseTimeout: '10 seconds', retry });
  try {
    await runAttended(input);
  } catch (error) {
    if (isCancellation(error)) await CancellationScope.nonCancellable(() => endAttended(input));
    throw error;
  }
}
