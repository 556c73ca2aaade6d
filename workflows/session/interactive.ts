import { proxyActivities } from '@temporalio/workflow';

export interface InteractiveInput {
  sessionId: string;
  projectId: string;
  agent: string;
}

export interface InteractiveActivities {
  /** Returns when the session has ended. Each further try takes it over, on whichever runner is there. */
  runInteractiveSession: (input: InteractiveInput) => Promise<void>;
}

const { runInteractiveSession } = proxyActivities<InteractiveActivities>({
  startToCloseTimeout: '365 days',
  heartbeatTimeout: '8 seconds',
  retry: { maximumInterval: '5 seconds' },
});

/** Keeps a session that a person started on some runner, until it ends. Ending the workflow stops the session. */
export function interactiveSession(input: InteractiveInput): Promise<void> {
  return runInteractiveSession(input);
}
