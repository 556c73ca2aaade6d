import { isRefusal, present } from '@steward/api';
import type { ClaimForSessionRequest } from '@steward/api/internal/task/v1/work';
import type {
  InteractiveInput,
  interactiveSession,
  session,
  SessionInput,
  SessionTimers,
} from '@steward/workflows';
import { freshClaims, sessionWorkflowId } from '../../activities/session/workflow';
import { ignoreDuplicate, promptly, workflowId, workflowOptions, type Context } from '../../host';

const timers: SessionTimers = { heartbeatMs: 7000, graceMs: 4000 };

/** Claims a task for a reserved session, or finds the claim that it has. Undefined if there is none to be had. */
export async function claimFor(
  { peers, cluster }: Context,
  request: ClaimForSessionRequest,
): Promise<SessionInput | undefined> {
  try {
    const claim = await peers.work.claimForSession(request);
    const { id: taskId, fence } = present(claim.task);
    const { projectId, sessionId, agent } = request;
    freshClaims.set(sessionWorkflowId(cluster, { taskId, fence }), claim);
    return { projectId, sessionId, agent, taskId, fence, traceparent: claim.traceparent };
  } catch (error) {
    if (isRefusal(error, 'nothing_ready', 'claim_lost')) return undefined;
    throw error;
  }
}

export async function startSessionWorkflow({ temporal, cluster }: Context, input: SessionInput) {
  await promptly(temporal, () =>
    temporal.workflow.start<typeof session>('session', {
      ...workflowOptions(cluster, sessionWorkflowId(cluster, input), { ...input, steward: input.agent }),
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      requestEagerStart: true,
      args: [input, timers],
    }),
  ).catch(ignoreDuplicate);
}

/** Safe to repeat, even after the workflow has closed. Returns its id. */
export async function startInteractiveWorkflow({ temporal, cluster }: Context, input: InteractiveInput) {
  const { sessionId, projectId, agent } = input;
  const id = workflowId(cluster, 'interactive', agent, sessionId);
  await promptly(temporal, () =>
    temporal.workflow.start<typeof interactiveSession>('interactiveSession', {
      ...workflowOptions(cluster, id, { projectId, steward: agent }),
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      args: [input],
    }),
  ).catch(ignoreDuplicate);
  return id;
}
