import { RefusedError } from '@steward/api';
import type { LandingChange } from '@steward/api/internal/task/v1/queue';
import { field, type HasOutbox } from '@steward/service';
import type { ClientSession } from 'mongodb';
import { z } from 'zod';
import type { Leftover, ProposalRecord } from '../pull-requests/proposal';
import type { Store } from '../store';
import type { MergeStatus } from '../tasks/life';

export interface QueueName {
  projectId: string;
  target: string;
}

export const named = z.object({ queue: z.object({ projectId: field.reference, target: field.branchName }) });

/** Tested commits on their way from `base` to the target. */
export interface Chain {
  base: string;
  tip: string;
  tree: string;
  /** `own` are those of a change's commits that no other has brought. */
  changes: (LandingChange & { own?: string[] })[];
}

export interface LandingRecord extends Chain {
  id: string;
  keepInMirror: boolean;
  gateId?: string;
  /** It goes through the queue's `proposal`. The rest matter only then. */
  viaPullRequest?: boolean;
  /** The merge may have been asked for. */
  committed?: true;
  needsChecks?: boolean;
  gateDigest?: string;
}

/** One project's queue for one target. The changes in it are the tasks whose `merge` says so. */
export interface QueueRecord extends QueueName, HasOutbox {
  cluster: string;
  /** Advanced by every write that a decision must have seen. */
  version: number;
  /** The policy's own, and the gate settings that it was made under. */
  memory?: { json: string; gateDigest: string };
  /** Written before the push and removed after it, so that a crash in between is settled once. */
  landing?: LandingRecord;
  /** Outlasts a landing that is to be rebuilt. */
  proposal?: ProposalRecord;
  leftovers?: Leftover[];
  /** How many changes at the head of the line hold one that fails a forge's check. */
  suspects?: number;
  /** Why the queue paused itself. */
  untested?: string;
  unpushed?: Chain & { requested: boolean };
  batchCap?: number;
  /** The user's edits kept the last landing from a local checkout. */
  blocked?: { detail: string; retryAt: Date };
  /** When it was first left without a gate slot by the project's other targets. */
  starvedSince?: Date;

  order: string[];
  waiting: Record<string, string>;
  redGateId?: string;
  fault?: string;
}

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
