import { RefusedError } from '@steward/api';
import { hasRole, type Caller } from '@steward/service';
import type { Change } from '../tasks/change';
import type { Claim } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';

/** How a write names the claim that it is made under. */
export interface ClaimReference {
  agent?: string;
  fence?: number;
}

/** How long a task waits for a session that lost it to save its work, before it is offered again. */
export const STOPPING_MS = 30_000;

export function claimLost(task: TaskRecord): RefusedError {
  const now = task.claim
    ? `${task.claim.agent} holds it under fence ${task.fence}`
    : `nobody holds it, and it is ${task.status === 'review' ? 'in review' : task.status}`;
  return new RefusedError(`you do not hold ${task._id}: ${now}`, { reason: 'claim_lost' });
}

/** The claim that a write is made under. An operator may act under any claim; an agent only under its own token's. */
export function findClaim(
  task: TaskRecord,
  caller: Pick<Caller, 'role' | 'tokenId'>,
  { agent, fence }: ClaimReference,
): Claim {
  const claim = task.claim ?? task.lapsedClaim;
  if (
    !claim ||
    (fence !== undefined && fence !== task.fence) ||
    (agent !== undefined && agent !== claim.agent) ||
    (!hasRole(caller, 'operator') && caller.tokenId !== claim.tokenId)
  ) {
    throw claimLost(task);
  }
  return claim;
}

/** As `findClaim`, and counts as a sign of life: the claim is renewed, or taken up again if it had lapsed. */
export function holdClaim(
  change: Change,
  task: TaskRecord,
  caller: Caller,
  reference: ClaimReference,
): Claim {
  const claim = findClaim(task, caller, reference);
  claim.expiresAt = new Date(Date.now() + claim.leaseMs);
  if (!task.claim) {
    claim.term = (claim.term ?? 0) + 1;
    task.losses = Math.max(0, (task.losses ?? 0) - 1);
    delete task.incident;
    change.claimsChangedIn.add(task.projectId);
    task.claim = claim;
    change.move(task, 'claim');
    task.assignee = claim.agent;
    delete task.lapsedClaim;
    change.record(task, 'reclaimed', '', claim.agent);
  }
  return claim;
}

/** Ends a task's claim and opens it to others. A task that was under review stays in the queue. */
export function releaseClaim(change: Change, task: TaskRecord): void {
  endClaim(change, task);
  if (task.status === 'in_progress') change.move(task, 'release');
}

/**
 * Ends a task's claim, if it has one, before a move that takes the task elsewhere. A session that still runs is told
 * to stop, and is given time to save.
 */
export function endClaim(change: Change, task: TaskRecord): void {
  const { claim } = task;
  if (!claim) return;
  delete task.claim;
  change.emit(task, 'claim_ended', { fence: String(task.fence), term: String(claim.term ?? 0) });
  if (claim.review) return;
  delete task.assignee;
  if (task.files.length > 0) change.emit(task, 'files_freed');
  change.claimsChangedIn.add(task.projectId);
  if (claim.bySession) {
    task.stoppingSession = claim.tokenId;
    task.notBefore = new Date(Date.now() + STOPPING_MS);
  }
}

/** Call once a session that lost its claim has saved its work, or never will. */
export function sessionStopped(task: TaskRecord): void {
  if (!task.stoppingSession) return;
  delete task.stoppingSession;
  task.notBefore = task.backOffUntil && task.backOffUntil > new Date() ? task.backOffUntil : undefined;
}
