import type { GateRun, QueueName } from '@steward/api/internal/task/v1/queue';
import { coalesceByKey } from '@steward/service';
import type { mergeQueue, QueueActivities } from '@steward/workflows';
import { LRUCache } from 'lru-cache';
import { isOpen, promptly, workflowId, workflowOptions, type Context, type Feature } from '../../host';
import { prefetchForGates } from '../../workspace';
import { startGate } from '../gate';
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

const idOf = (cluster: string, { projectId, target }: QueueName) =>
  workflowId(cluster, 'merge', projectId, target);

export async function wakeQueue({ temporal, cluster }: Context, queue: QueueName): Promise<void> {
  await promptly(temporal, () =>
    temporal.workflow.signalWithStart<typeof mergeQueue>('mergeQueue', {
      ...workflowOptions(cluster, idOf(cluster, queue), queue),
      signal: 'wake',
      args: [{ ...queue, ...limits }],
    }),
  );
}

/** Wakes the merge queues' workflows, and is their one activity. */
export const mergeFeature: Feature = (context) => {
  const { peers, runtime, temporal, cluster } = context;
  const signalled = new LRUCache<string, true>({ max: 10_000, ttl: RESIGNAL_MS });
  const ownTips = new LRUCache<string, true>({ max: 1000 });
  /** The ids of each gate's workflow and of its queue's, until the sweep has seen the first end. */
  const started = new Map<string, { gate: string; queue: string }>();

  async function signal(queue: QueueName): Promise<void> {
    await wakeQueue(context, queue);
    signalled.set(idOf(cluster, queue), true);
  }

  const wake = coalesceByKey(async (projectId: string, target: string | undefined) => {
    // An event that names no target may concern them all, as they share their settings and gate slots.
    const queues = target
      ? [{ projectId, target }]
      : (await peers.queues.listActiveQueues({ projectId })).queues;
    await Promise.all(queues.map(signal));
  });

  async function runGate(queue: QueueName, run: GateRun): Promise<void> {
    const {
      id: gateId,
      lastTaskId: taskId,
      commit,
      tree,
      baseCommit,
      gateDigest,
      attempt,
      traceparent,
      probeOf,
    } = run;
    if (started.has(gateId)) return;
    const input = { ...queue, gateId, taskId, commit, tree, baseCommit, gateDigest, attempt, traceparent };
    started.set(gateId, {
      gate: await startGate(context, { ...input, probeOf, ...(run.untrusted && { untrusted: true }) }),
      queue: idOf(cluster, queue),
    });
  }

  const activities: QueueActivities = {
    advanceQueue: (queue) =>
      advanceQueue({
        peers,
        log: runtime.log,
        queue,
        runGates: (gates) => Promise.all(gates.map((gate) => runGate(queue, gate))),
        // Whichever runner gets a gate fetches again if it must, and reports a failure.
        prefetch: (commits) =>
          void prefetchForGates(context, queue.projectId, commits).catch(() => undefined),
        beforePush: (tip) => ownTips.set(`${idOf(cluster, queue)}/${tip}`, true),
      }),
  };

  return {
    activities,

    onEvent({ type, projectId, data: { target, commit = '' } }) {
      const key = idOf(cluster, { projectId, target: target ?? '' });
      // A queue knows of its own landings.
      if (!WAKING.has(type) || (type === 'main_branch_updated' && ownTips.delete(`${key}/${commit}`))) return;
      return wake(projectId, target);
    },

    // No event tells of a workflow that somebody has terminated. The queue's next step starts a gate's again.
    async sweep() {
      for (const [gateId, { gate, queue }] of [...started]) {
        if (await isOpen(temporal, gate)) continue;
        started.delete(gateId);
        signalled.delete(queue);
      }
      for (const queue of (await peers.queues.listActiveQueues({})).queues) {
        const id = idOf(cluster, queue);
        if (!signalled.has(id) || !(await isOpen(temporal, id))) await signal(queue);
      }
    },
  };
};
