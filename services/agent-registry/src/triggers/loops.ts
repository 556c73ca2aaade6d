import type { Task } from '@steward/api/task/v1/task';
import type { Event } from '@steward/service';
import { agentChanged, type AgentRecord } from '../agents/agent';
import type { Context } from '../context';
import { cancelUnwanted } from '../runs/end';
import { queueRun, type RunRequest } from '../runs/queue';
import { summaryProjection, type RunRecord } from '../runs/run';
import type { Store } from '../store';

/**
 * A steward may react to its own work as often as it likes. Only runs that react to such reactions count,
 * however many other stewards and tasks lie between, and whether they come in a chain or fan out.
 */
const MOST_ECHOES = 5;

type Descent = Pick<RunRecord, 'ancestry' | 'echoOf'>;

/** The run that an event goes back to. */
export async function causeOf(
  { store, runtime }: Context,
  cluster: string,
  event: Event,
  readTask: () => Promise<Task | undefined>,
) {
  const { type, projectId, data } = event;
  let { runId } = event;
  // A session's or a gate's failure is reported by a runner, which names only the task.
  if (type === 'error_recorded') runId ??= (await readTask())?.runId;
  // The git service does not know whose change it lands.
  if (type === 'main_branch_updated')
    runId ??= (await runtime.peers(cluster).queues.findLandedRun({ projectId, commit: data.commit })).runId;
  return runId ? store.runs.findOne({ cluster, _id: runId }, { projection: summaryProjection }) : null;
}

export function descentFrom(cause: RunRecord | null, lane: string): Descent {
  if (!cause) return {};
  const { root = cause._id, lanes = {} } = cause.ancestry ?? {};
  const ancestry = { root, lanes: { ...lanes, [cause.lane]: (lanes[cause.lane] ?? 0) + 1 } };
  return { ancestry, echoOf: (ancestry.lanes[lane] ?? 0) >= 2 ? root : undefined };
}

export async function isLooping(store: Store, lane: string, { echoOf, key }: RunRequest): Promise<boolean> {
  if (!echoOf || (await store.runs.findOne({ key }))) return false;
  return (await store.runs.countDocuments({ echoOf, lane }, { limit: MOST_ECHOES })) >= MOST_ECHOES;
}

/** Stops the steward, with a failed run that says why. */
export async function stopLoop({ store }: Context, agent: AgentRecord, request: RunRequest): Promise<void> {
  const stopReason = `it was stopped because it kept triggering itself through ${request.trigger.event ?? ''}, starting with ${request.echoOf ?? ''}. Narrow its trigger with --when.`;
  await queueRun(store, agent, {
    ...request,
    // Of the many events that a loop may have under way, one is reported.
    key: `loop/${agent._id}/${request.echoOf ?? ''}`,
    agent: agent.name,
    status: 'failed',
    summary: `${agent.name} is in a loop: ${stopReason} Then run "steward agent start ${agent.name}".`,
    endedAt: new Date(),
  });
  await store.agents.updateOne(
    { _id: agent._id },
    {
      $set: { stopped: true, stopReason },
      $push: { outbox: agentChanged(agent) },
    },
  );
  await cancelUnwanted(store, { cluster: agent.cluster, projectId: agent.projectId });
}
