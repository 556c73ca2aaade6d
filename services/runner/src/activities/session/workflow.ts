import type { ClaimForSessionResponse } from '@steward/api/internal/task/v1/work';
import type { SessionInput, StillRunning } from '@steward/workflows';
import { ActivityCancelledError, ActivityNotFoundError, WorkflowNotFoundError } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import { pause, promptly, workflowId, type Context } from '../../host';

const BEAT_MS = 1500;
/** A heartbeat that arrived stands for the next one too. */
const FRESH_MS = 2500;

/** The claims that this process has just made, by workflow id. A session that starts here need not ask again. */
export const freshClaims = new LRUCache<string, ClaimForSessionResponse>({ max: 100, ttl: 2000 });

/** Tells the workflow that the session lives, until `ended`. Calls `stop` if it was cancelled or has closed. */
export async function keepWorkflowAlive(
  { temporal, cluster, runtime }: Context,
  input: SessionInput,
  ended: AbortSignal,
  stop: () => void,
): Promise<void> {
  const id = sessionWorkflowId(cluster, input);
  let arrivedAt = 0;
  async function beat(): Promise<void> {
    const sentAt = Date.now();
    try {
      await temporal.activity.heartbeat({ workflowId: id, activityId: input.sessionId });
      arrivedAt = sentAt;
    } catch (error) {
      if (!(error instanceof ActivityNotFoundError)) throw error;
      await temporal.workflow.getHandle(id).signal('stillRunning' satisfies StillRunning);
    }
  }
  // A heartbeat that timed out is followed at once, since the workflow waits only a few seconds for an answer.
  for (let dueAt = performance.now() + BEAT_MS; await pause(Math.max(0, dueAt - performance.now()), ended);) {
    dueAt = performance.now() + BEAT_MS;
    // By the wall clock, which goes on while a laptop sleeps.
    if (Math.abs(Date.now() - arrivedAt) < FRESH_MS) continue;
    await promptly(temporal, beat).catch((err: unknown) => {
      if (err instanceof ActivityCancelledError || err instanceof WorkflowNotFoundError) stop();
      else runtime.log.debug({ err, workflowId: id }, 'a heartbeat did not reach Temporal');
    });
  }
}

/** If this fails, the workflow misses its heartbeats and ends a few seconds later. */
export async function completeWorkflow({ temporal, cluster, runtime }: Context, input: SessionInput) {
  const activity = { workflowId: sessionWorkflowId(cluster, input), activityId: input.sessionId };
  await promptly(temporal, () => temporal.activity.complete(activity, undefined)).catch((err: unknown) =>
    runtime.log.debug({ err, ...activity }, 'the end of a session did not reach Temporal'),
  );
}

export function sessionWorkflowId(
  cluster: string,
  { taskId, fence }: Pick<SessionInput, 'taskId' | 'fence'>,
): string {
  return workflowId(cluster, 'session', taskId, fence);
}
