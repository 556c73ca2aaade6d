import { RefusedError } from '@steward/api';
import type { Caller } from '@steward/service';
import { actorOf, type Context } from '../context';
import { refuseUnread } from '../messages/receive';
import { changeTask, hasHad, onTask, type Change } from '../tasks/change';
import { getTask } from '../tasks/read';
import type { Claim } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';
import { spendAttempt } from './attempts';
import { endClaim, findClaim, holdClaim, releaseClaim, type ClaimReference } from './holding';
import { asAgentOn } from './names';
import { adopt, deliver, findDelivery, syncBranch, type Delivery } from './work';

interface Request extends ClaimReference {
  id: string;
  branch?: string;
  requestId?: string;
}

/**
 * Looks for the claim's work, and then applies `rule` if that claim still holds. A running session's
 * work is not looked for: its runner reports it when the session ends.
 */
async function withDelivery(
  context: Context,
  call: Caller,
  action: string,
  { id, branch, requestId, ...reference }: Request,
  rule: (
    change: Change,
    task: TaskRecord,
    claim: Claim,
    caller: Caller,
    delivery?: Delivery,
  ) => Promise<void>,
): Promise<TaskRecord> {
  const seen = await getTask(context.store, call.cluster, id);
  const caller = await asAgentOn(context, call, { id, ...reference }, seen);
  const actor = actorOf(caller, action, requestId);
  if (hasHad(seen, onTask(actor, id))) return seen;
  const { bySession, review } = findClaim(seen, caller, reference);
  if (review)
    throw new RefusedError(
      `${id} is under review, which ends with a verdict. Give it with acs_submit_review.`,
      { reason: 'under_review' },
    );
  const delivery = bySession && !branch ? undefined : await findDelivery(context, seen, branch);

  const changed = await changeTask(context.store, actor, id, (task, change) =>
    rule(
      change,
      task,
      holdClaim(change, task, caller, { ...reference, fence: seen.fence }),
      caller,
      delivery,
    ),
  );
  if (changed.commit !== seen.commit) await syncBranch(context, changed);
  return changed;
}

export function completeTask(
  context: Context,
  call: Caller,
  request: Request & { summary?: string; noChanges: boolean },
) {
  return withDelivery(context, call, 'complete', request, async (change, task, claim, caller, delivery) => {
    refuseUnread(task);
    task.summary = request.summary ?? task.summary;
    if (!delivery) {
      claim.completed = true;
      return;
    }
    if (!claim.bySession && !request.noChanges && !isMadeBy(task, claim, caller)) refuseEmpty(task, delivery);
    endClaim(change, task);
    await deliver(change, task, delivery, claim.agent);
  });
}

/** An operator's token stands for a person, who makes tasks for others to do. */
function isMadeBy({ createdBy }: TaskRecord, claim: Claim, caller: Caller): boolean {
  return createdBy === claim.agent || (caller.role === 'agent' && createdBy === caller.name);
}

/** Steward cannot see an outside agent's files, so work that was never pushed looks like no work. */
function refuseEmpty(task: TaskRecord, { work, target, originBranch }: Delivery): void {
  // A fix may consist of a new commit message alone.
  if (work?.differs && (work.commit !== task.fixFrom || task.commitMessage)) return;
  const cause = originBranch
    ? `the branch "${originBranch}" holds no ${work?.differs ? 'new commit' : `change that ${target} lacks`}`
    : 'no branch was given, and no change was pushed for it';
  throw new RefusedError(
    `${task._id} has nothing to land: ${cause}. Push your work and give its branch, or hand the task off. ` +
      'If it needs no change, say so with no_changes (--no-changes).',
    { reason: 'no_work' },
  );
}

export function handOffTask(context: Context, call: Caller, request: Request & { message: string }) {
  return withDelivery(context, call, 'hand-off', request, async (change, task, claim, caller, delivery) => {
    const byHolder = caller.tokenId === claim.tokenId || request.agent !== undefined;
    if (delivery) adopt(task, delivery, claim.agent);
    releaseClaim(change, task);
    addNote(change, task, byHolder ? claim.agent : caller.name, request.message);
    // Dispatch would otherwise hand a task back for ever to a worker that always gives it up.
    if (caller.sessionId) await spendAttempt(change, task, request.message);
  });
}

export function addNote(change: Change, task: TaskRecord, by: string, message: string): void {
  task.notes.push({ at: new Date(), by, message });
  change.record(task, 'handed_off', message, by);
}
