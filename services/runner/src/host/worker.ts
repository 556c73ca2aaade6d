import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Worker, type NativeConnection, type WorkerOptions } from '@temporalio/worker';
import { failureRecorder } from './failures';
import type { Context, FeatureParts } from './context';
import { pause } from './outages';
import { ownTaskQueueOf, taskQueueOf } from './workflows';

const RESTART_MS = 1000;

/** Serves a cluster's task queue, and this runner's own, until the runner stops. */
export async function startWorkers(context: Context, connection: NativeConnection, parts: FeatureParts[]) {
  const { runtime, cluster, machine } = context;
  const all = (kind: 'activities' | 'ownActivities') =>
    Object.fromEntries(parts.flatMap((part) => Object.entries(part[kind] ?? {})));
  const shared = {
    connection,
    namespace: runtime.config.get('STEWARD_TEMPORAL_NAMESPACE'),
    interceptors: { activity: [failureRecorder(context)] },
    maxHeartbeatThrottleInterval: '2 seconds',
    shutdownForceTime: '15 seconds',
  } satisfies Partial<WorkerOptions>;
  await Promise.all([
    startWorker(context, {
      ...shared,
      taskQueue: taskQueueOf(cluster),
      activities: all('activities'),
      workflowBundle: { codePath: fileURLToPath(new URL('./workflows.js', import.meta.url)) },
      maxCachedWorkflows: 200,
      maxConcurrentActivityTaskExecutions: 1000,
      maxConcurrentWorkflowTaskExecutions: 20,
      // How long a workflow waits for the runner that has it in memory, which may be dead.
      stickyQueueScheduleToStartTimeout: '1 second',
    }),
    startWorker(context, {
      ...shared,
      taskQueue: ownTaskQueueOf(cluster, machine.id),
      activities: all('ownActivities'),
      maxConcurrentActivityTaskPolls: 2,
    }),
  ]);
}

/** A worker that fails is replaced. */
async function startWorker({ runtime }: Context, options: WorkerOptions): Promise<void> {
  const { stopping, log } = runtime;
  const { taskQueue } = options;
  const create = () => runtime.waitFor(`the task queue ${taskQueue}`, () => Worker.create(options));

  const stopped: Promise<unknown> = stopping.aborted ? Promise.resolve() : once(stopping, 'abort');
  const keepRunning = (worker: Worker): Promise<unknown> =>
    worker.runUntil(stopped).catch(async (err: unknown) => {
      log.error({ err, taskQueue }, 'the Temporal worker failed');
      if (await pause(RESTART_MS, stopping)) await create().then(keepRunning, () => undefined);
    });

  const running = keepRunning(await create());
  runtime.onStop(() => running);
}
