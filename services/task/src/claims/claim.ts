import { InvalidInputError, RefusedError } from '@steward/api';
import { allOf, isDuplicate, secondsSince } from '@steward/service';
import type { Document, Filter, UpdateFilter } from 'mongodb';
import { dispatchDelay } from '../metrics';
import type { Store } from '../store';
import { asUpdate } from '../tasks/life';
import { getTask } from '../tasks/read';
import type { Claim } from '../tasks/parts';
import { summaryProjection, type TaskRecord } from '../tasks/task';
import { claimLost } from './holding';

export interface Claimant extends Omit<Claim, 'expiresAt' | 'completed' | 'term' | 'review'> {
  cluster: string;
  projectId: string;
}

/** The one atomic write that takes a task if it is ready, or any ready task without an id. */
export function claimWrite({ cluster, projectId, ...claim }: Claimant, id?: string) {
  const { agent, request } = claim;
  const now = new Date();
  const move = asUpdate('claim');
  // The index over `requests` refuses a second task for a repeated request, and this refuses the same one.
  const filter: Filter<TaskRecord> = {
    ...move.filter,
    cluster,
    projectId,
    ready: true,
    _id: id,
    ...(request && { requests: { $ne: request } }),
  };
  const update: UpdateFilter<TaskRecord> = {
    $set: {
      ...move.set,
      ready: false,
      assignee: agent,
      claim: { ...claim, expiresAt: new Date(now.getTime() + claim.leaseMs) },
      updatedAt: now,
    },
    $unset: { lapsedClaim: '', stoppingSession: '', overtaken: '' },
    $inc: { fence: 1, revision: 1 },
    $push: {
      history: { at: now, by: agent, action: 'claimed', detail: '' },
      ...(request && { requests: request }),
    },
  };
  // Naming the index spares MongoDB a trial of all those that could serve.
  const hint: Document = id ? { _id: 1 } : { projectId: 1, rank: 1 };
  return { filter, update, hint };
}

/** Takes a task, or the first ready one. Undefined if it is not ready, or none is. */
export async function tryClaim(
  store: Store,
  claimant: Claimant,
  id?: string,
  condition?: Filter<TaskRecord>,
): Promise<TaskRecord | undefined> {
  const { filter, update, hint } = claimWrite(claimant, id);
  try {
    const task = await store.tasks.findOneAndUpdate(allOf(filter, condition), update, {
      hint,
      ...(!id && { sort: { rank: 1 } }),
      returnDocument: 'after',
      projection: summaryProjection,
    });
    if (task) {
      await noteClaim(store, claimant, task);
      return task;
    }
  } catch (error) {
    if (!isDuplicate(error, 'requests')) throw error;
  }
  return earlierClaim(store, claimant);
}

/** Call after a `claimWrite` has taken a task. */
export function noteClaim(
  store: Store,
  claimant: Claimant,
  { readyAt, createdAt }: TaskRecord,
): Promise<void> {
  if (claimant.bySession) store.metrics.record(dispatchDelay, claimant, secondsSince(readyAt ?? createdAt));
  return store.claimsChanged(claimant);
}

/** The task that this request has claimed already, if it is a repeat. */
export async function earlierClaim(store: Store, { request }: Claimant): Promise<TaskRecord | undefined> {
  const earlier = request && (await store.tasks.findOne({ requests: request }));
  if (!earlier) return undefined;
  if (earlier.claim?.request !== request) throw claimLost(earlier);
  return earlier;
}

export function nothingReady(): RefusedError {
  return new RefusedError('no task is ready', { reason: 'nothing_ready' });
}

export async function claimTask(
  store: Store,
  claimant: Claimant,
  id: string,
  projectName: string,
): Promise<TaskRecord> {
  for (;;) {
    const claimed = await tryClaim(store, claimant, id);
    if (claimed) return claimed;

    const task = await getTask(store, claimant.cluster, id);
    if (task.projectId !== claimant.projectId)
      throw new InvalidInputError(`id names a task of another project than ${projectName}`, { field: 'id' });
    if (!task.ready) throw whyNotReady(task, claimant);
  }
}

function whyNotReady(task: TaskRecord, { agent, tokenId }: Claimant): RefusedError {
  if (task.claim && !task.claim.review) {
    const message =
      task.claim.agent === agent && task.claim.tokenId === tokenId
        ? `you hold ${task._id} already, as ${agent} under fence ${task.fence}. Go on with it.`
        : `${task._id} is claimed by ${task.claim.agent}`;
    return new RefusedError(message, { reason: 'already_claimed' });
  }
  const notReady = (why: string) =>
    new RefusedError(`${task._id} is not ready: ${why}`, { reason: 'not_ready' });
  if (task.status !== 'open')
    return notReady(`it is ${task.status === 'review' ? 'in review' : task.status}`);
  if (task.blockedBy.length > 0) return notReady(`it waits for ${task.blockedBy.slice(0, 10).join(', ')}`);
  if (task.inDraftPlan)
    return notReady(`its plan is a draft. Run "steward plan activate ${task.planId ?? ''}".`);
  if (task.stoppingSession) return notReady('its last session is still saving its work');
  return notReady(task.notBefore ? `it waits until ${task.notBefore.toISOString()}` : 'it is being imported');
}
