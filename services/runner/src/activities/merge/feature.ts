import type { GateRun, QueueName } from '@steward/api/internal/task/v1/queue';
import { coalesce } from '@steward/service';
import type { mergeQueue, QueueActivities, QueueInput } from '@steward/workflows';
import { LRUCache } from 'lru-cache';
import { startGate } from '../gate';
import { promptly, workflowId, workflowOptions, type Context, type Feature } from '../../host';
import { advanceQueue } from './advance';

const WAKING = new Set([
  'task_review_ready',
  'queue_changed',
  'main_branch_updated',
  'agent_changed',
  'project_changed',
]);
const limits = { idleMs: 10 * 60_000, historyLimit: 200 };
/** The sweep signals a queue that this runner has not signalled for this long. */
const RESIGNAL_MS = 15_000;

export async function wakeQueue({ temporal, cluster }: Context, queue: QueueName): Promise<void> {
  const input: QueueInput = { ...queue, ...limits };
  await promptly(temporal, () =>
    temporal.workflow.signalWithStart<typeof mergeQueue>('mergeQueue', {
      ...workflowOptions(cluster, workflowId(cluster, 'merge', queue.projectId, queue.target), queue),
      signal: 'wake',
      args: [input],
    }),
  );
}

/** Wakes the merge queues' workflows, and is their one activity. */
export const mergeFeature: Feature = (context) => {
  const { peers, runtime } = context;
  const wakers = new Map<string, () => Promise<void>>();
  const signalled = new LRUCache<string, true>({ max: 10_000, ttl: RESIGNAL_MS });
  const startedGates = new LRUCache<string, true>({ max: 10_000 });
  const idOf = ({ projectId, target }: QueueName) => `${projectId}/${target}`;

  async function signal(queue: QueueName): Promise<void> {
    await wakeQueue(context, queue);
    signalled.set(idOf(queue), true);
  }

  // An event that names no target may concern them all, as they share their settings and gate slots.
  async function signalProject(projectId: string): Promise<void> {
    const { queues } = await peers.queues.listActiveQueues({ projectId });
    await Promise.all(queues.map(signal));
  }

  async function runGates({ projectId, target }: QueueName, gates: GateRun[]): Promise<void> {
    const fresh = gates.filter(({ id }) => !startedGates.has(id));
    await Promise.all(
      fresh.map(
        async ({
          id: gateId,
          commit,
          tree,
          baseCommit,
          gateDigest,
          attempt,
          lastTaskId: taskId,
          traceparent,
        }) => {
          await startGate(context, {
            gateId,
            projectId,
            commit,
            tree,
            baseCommit,
            target,
            gateDigest,
            attempt,
            taskId,
            traceparent,
          });
          startedGates.set(gateId, true);
        },
      ),
    );
  }

  const activities: QueueActivities = {
    advanceQueue: (queue) =>
      advanceQueue({ peers, getProject: context.getProject, log: runtime.log, runGates }, queue),
  };

  return {
    activities,

    onEvent({ type, projectId, data: { target } }) {
      if (!WAKING.has(type)) return;
      const key = `${projectId}/${target ?? ''}`;
      const wake =
        wakers.get(key) ??
        coalesce(() => (target ? signal({ projectId, target }) : signalProject(projectId)));
      wakers.set(key, wake);
      return wake();
    },

    async sweep() {
      const { queues } = await peers.queues.listActiveQueues({});
      await Promise.all(queues.filter((queue) => !signalled.has(idOf(queue))).map(signal));
    },
  };
};
