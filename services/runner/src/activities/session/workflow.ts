import { isRefusal, present } from '@steward/api';
import type { ClaimForSessionRequest } from '@steward/api/internal/task/v1/work';
import type { session, SessionInput, SessionTimers, StillRunning } from '@steward/workflows';
import { ActivityCancelledError, ActivityNotFoundError, WorkflowNotFoundError } from '@temporalio/client';
import {
  ignoreDuplicate,
  isOpen,
  pause,
  promptly,
  workflowId,
  workflowOptions,
  type Context,
} from '../../host';

const timers: SessionTimers = { heartbeatMs: 7000, graceMs: 4000 };
const BEAT_MS = 1500;

/** Claims a task for a reserved session, or finds the claim that it has. Undefined if there is none to be had. */
export async function claimFor(
  { peers }: Context,
  request: ClaimForSessionRequest,
): Promise<SessionInput | undefined> {
  try {
    const { task, traceparent } = await peers.work.claimForSession(request);
    const { id, fence } = present(task);
    const { projectId, sessionId, agent } = request;
    return { projectId, sessionId, agent, taskId: id, fence, traceparent };
  } catch (error) {
    if (isRefusal(error, 'nothing_ready', 'claim_lost')) return undefined;
    throw error;
  }
}

export async function startSessionWorkflow({ temporal, cluster }: Context, input: SessionInput) {
  await promptly(temporal, () =>
    temporal.workflow.start<typeof session>('session', {
      ...workflowOptions(cluster, idOf(cluster, input), { ...input, steward: input.agent }),
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      requestEagerStart: true,
      args: [input, timers],
    }),
  ).catch(ignoreDuplicate);
}

export function isWorkflowOpen({ temporal, cluster }: Context, input: SessionInput): Promise<boolean> {
  return isOpen(temporal, idOf(cluster, input));
}

/** Tells the workflow that the session lives, until `ended`. Calls `stop` if it was cancelled or has closed. */
export async function keepWorkflowAlive(
  { temporal, cluster, runtime }: Context,
  input: SessionInput,
  ended: AbortSignal,
  stop: () => void,
): Promise<void> {
  const id = idOf(cluster, input);
  async function beat(): Promise<void> {
    try {
      await temporal.activity.heartbeat({ workflowId: id, activityId: input.sessionId });
    } catch (error) {
      if (!(error instanceof ActivityNotFoundError)) throw error;
      await temporal.workflow.getHandle(id).signal('stillRunning' satisfies StillRunning);
    }
  }
  while (await pause(BEAT_MS, ended)) {
    await promptly(temporal, beat).catch((err: unknown) => {
      if (err instanceof ActivityCancelledError || err instanceof WorkflowNotFoundError) stop();
      else runtime.log.debug({ err, workflowId: id }, 'a heartbeat did not reach Temporal');
    });
  }
}

/** If this fails, the workflow misses its heartbeats and ends a few seconds later. */
export async function completeWorkflow({ temporal, cluster, runtime }: Context, input: SessionInput) {
  const activity = { workflowId: idOf(cluster, input), activityId: input.sessionId };
  await promptly(temporal, () => temporal.activity.complete(activity, undefined)).catch((err: unknown) =>
    runtime.log.debug({ err, ...activity }, 'the end of a session did not reach Temporal'),
  );
}

function idOf(cluster: string, { taskId, fence }: SessionInput): string {
  return workflowId(cluster, 'session', taskId, fence);
}
