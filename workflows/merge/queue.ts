import {
  condition,
  continueAsNew,
  defineSignal,
  isCancellation,
  proxyLocalActivities,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';

export interface QueueInput {
  projectId: string;
  target: string;
  /** How long it waits with nothing to do before it ends. The next signal starts it again. */
  idleMs: number;
  /** It continues as new when its history has this many events. */
  historyLimit: number;
}

export interface QueueActivities {
  /** Does all that can be done now. Returns how soon to look again, or null if the queue is empty. */
  advanceQueue(queue: Pick<QueueInput, 'projectId' | 'target'>): Promise<number | null>;
}

/** Carries nothing, so any number of them mean the same as one. */
const wakeQueue = defineSignal('wake');

// A local activity spares each wake-up two round trips to Temporal. If its runner dies, the workflow
// task times out and another runner takes over.
const activities = proxyLocalActivities<QueueActivities>({
  startToCloseTimeout: '1 hour',
  retry: { initialInterval: '500 ms', maximumInterval: '5 seconds', maximumAttempts: 5 },
  localRetryThreshold: '1 second',
});

const AFTER_FAILURE_MS = 5000;

/** Makes sure that one runner at a time looks after a queue. All its state is in the task service. */
export async function mergeQueue(input: QueueInput): Promise<void> {
  const { projectId, target, idleMs, historyLimit } = input;
  let woken = false;
  setHandler(wakeQueue, () => void (woken = true));

  while (workflowInfo().historyLength < historyLimit) {
    woken = false;
    const waitMs = await activities.advanceQueue({ projectId, target }).catch((error: unknown) => {
      if (isCancellation(error)) throw error;
      // Each retry adds to the history, so a long outage has to come round this loop, where the history is cut.
      return AFTER_FAILURE_MS;
    });
    const signalled = await condition(() => woken, Math.max(1, waitMs ?? idleMs));
    if (!signalled && waitMs === null) return;
  }
  await continueAsNew<typeof mergeQueue>(input);
}
