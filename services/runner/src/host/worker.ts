import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Worker, type NativeConnection, type WorkerOptions } from '@temporalio/worker';
import { failureRecorder } from './failures';
import type { Context } from './context';
import { ownTaskQueueOf } from './workflows';

const RESTART_MS = 1000;

/** Serves a cluster's task queue, and this runner's own, until the runner stops. */
export async function startWorkers(
  context: Context,
  connection: NativeConnection,
  activities: object,
  ownActivities: object,
): Promise<void> {
  const { runtime, cluster, taskQueue, machine } = context;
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
      taskQueue,
      activities,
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
      activities: ownActivities,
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
  async function keepRunning(worker: Worker): Promise<void> {
    for (; ; worker = await create()) {
      try {
        await worker.runUntil(stopped);
        return;
      } catch (err) {
        log.error({ err, taskQueue }, 'the Temporal worker failed');
        await sleep(RESTART_MS, undefined, { signal: stopping });
      }
    }
  }

  const running = keepRunning(await create()).catch((error: unknown) => {
    if (!stopping.aborted) throw error;
  });
  runtime.onStop(() => running);
}
