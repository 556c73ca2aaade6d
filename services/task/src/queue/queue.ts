import { RefusedError } from '@steward/api';
import { field } from '@steward/service';
import type { ClientSession } from 'mongodb';
import { z } from 'zod';
import type { QueueName, QueueRecord } from '../records';
import type { Store } from '../store';
import type { MergeStatus } from '../tasks/life';

export const named = z.object({ queue: z.object({ projectId: field.reference, target: field.branchName }) });

/** The statuses of a change that the policy may put in a chain. */
export const contending: MergeStatus[] = ['pending', 'testing', 'failed'];
/** The statuses of a change that is on its way to the target. */
export const queued: MergeStatus[] = [...contending, 'awaiting_approval', 'merging', 'awaiting_push'];

export function queueId({ projectId, target }: QueueName): string {
  return `${projectId}/${target}`;
}

export function inQueue({ projectId, target }: QueueName, statuses: MergeStatus[]) {
  return { 'merge.status': { $in: statuses }, projectId, 'merge.target': target };
}

export async function readQueue(
  store: Store,
  cluster: string,
  name: QueueName,
  session?: ClientSession,
): Promise<QueueRecord> {
  const _id = queueId(name);
  const stored = await store.queues.findOne({ cluster, _id }, { session });
  return (
    stored ?? {
      _id,
      cluster,
      projectId: name.projectId,
      target: name.target,
      version: 0,
      order: [],
      waiting: {},
      outbox: [],
    }
  );
}

/** Whether one of the project's targets waits for a gate slot, and so must hear of any that comes free. */
export async function isSlotAwaited(
  store: Store,
  projectId: string,
  session?: ClientSession,
): Promise<boolean> {
  return (
    (await store.queues.findOne(
      { projectId, starvedSince: { $exists: true } },
      { projection: { _id: 1 }, session },
    )) !== null
  );
}

export function queueChanged(): RefusedError {
  return new RefusedError('the queue has changed since it was read', { reason: 'queue_changed' });
}
