import { present } from '@steward/api';
import type { AnyBulkWriteOperation } from 'mongodb';
import type { Store } from '../store';
import type { Wait } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';
import { forgeWait, needsReview, type Entry, type Line, type Stewards } from './line';

const setbacks: Record<string, string> = {
  awaiting_approval: 'awaits approval',
  rejected: 'was rejected',
  test_failed: 'failed its tests',
  conflict: 'has a conflict',
  failed: 'is to be offered to the origin again',
};

/** The policy's reasons, for a change that is in line. */
export const policyWaits: Partial<Record<string, string>> = {
  conflicts_ahead: 'it conflicts with a change ahead of it, and waits for that one',
  stacked: 'it waits for a change that it is stacked on',
  retrying: 'it is suspected of a failure, and is being tested apart from the others',
  target_red: 'the target fails its own tests',
  no_slots: 'it waits for a gate slot',
};

/** For each change that waits for a steward, a person or another change, for whom. */
export function explainWaits(line: Line, stewards: Stewards): Map<string, Wait | undefined> {
  const known = new Map<string, Wait | undefined>();

  /** The wait for the lowest change beneath this one that is not on its way. */
  function waitBeneath({ task, bases }: Entry): Wait | undefined {
    if (bases.length === 0 || known.has(task._id)) return known.get(task._id);
    // This is read only if the change turns out to be beneath itself.
    known.set(task._id, heldBy(task, 'holds commits of a change above it. Rebase or close one of them'));
    let found: Wait | undefined;
    for (const base of bases) {
      const entry = line.get(base._id);
      found ??= (entry && waitBeneath(entry)) ?? waitFor(base, entry, stewards);
    }
    known.set(task._id, found);
    return found;
  }

  function waitOf(entry: Entry): Wait | undefined {
    const { replaced, task } = entry;
    const { reviewerNames, gateHold } = stewards;
    if (task.merge.status === 'merging' || task.merge.status === 'awaiting_approval') return undefined;
    if (replaced) {
      const detail = `it is stacked on ${replaced.commit.slice(0, 12)}, which ${replaced.of} has replaced. Rebase it, and submit it again`;
      return { detail, heldBy: replaced.of, on: 'rebase' };
    }
    if (task.merge.regenerating) return { detail: 'its lockfiles conflict, and are being regenerated' };
    if (needsReview(entry, stewards))
      return { detail: `it waits for a review by ${reviewerNames.join(' or ')}`, on: 'review' };
    if (task.merge.unreadIssue) return { detail: `it waits for ${task.merge.unreadIssue}`, on: 'issue' };
    const onForge = forgeWait(entry, stewards);
    const beneath = waitBeneath(entry);
    // A change is not published while one beneath it is held.
    if (onForge && !beneath?.heldBy) return { detail: onForge, on: 'forge' };
    return beneath ?? (gateHold ? { detail: gateHold } : undefined);
  }

  return new Map([...line].map(([id, entry]) => [id, waitOf(entry)]));
}

function heldBy({ _id, fixes: root = _id }: TaskRecord, state: string): Wait {
  return { detail: `it is stacked on ${root}, which ${state}`, heldBy: root, base: _id };
}

function waitFor(base: TaskRecord, entry: Entry | undefined, stewards: Stewards): Wait | undefined {
  const { merge } = base;
  if (!merge?.status) return heldBy(base, 'is being worked on');
  if (entry?.replaced) return heldBy(base, 'has to be rebased');
  const setback = setbacks[merge.status];
  if (setback) return heldBy(base, setback);
  if (!entry) return heldBy(base, `is now meant for ${merge.target}`);
  const awaited = needsReview(entry, stewards)
    ? 'its review'
    : merge.unreadIssue
      ? 'a reading of its issue'
      : forgeWait(entry, stewards) && 'its pull request';
  return awaited ? { detail: heldBy(base, `waits for ${awaited}`).detail, base: base._id } : undefined;
}

/** Writes on each task what it waits for, and which of its commits are shown as those of other changes. */
export async function noteWaits(store: Store, line: Line, stewards: Stewards): Promise<void> {
  const writes: AnyBulkWriteOperation<TaskRecord>[] = [];
  for (const [_id, wait] of explainWaits(line, stewards)) {
    const { task, beneath } = present(line.get(_id));
    const noted = new Set(task.merge.beneath);
    const fresh = beneath.filter((commit) => !noted.has(commit));
    if (wait?.detail === task.merge.wait?.detail && fresh.length === 0) continue;
    writes.push({
      updateOne: {
        filter: { _id, 'merge.arrival': task.merge.arrival, 'merge.status': task.merge.status },
        update: {
          ...(wait ? { $set: { 'merge.wait': wait } } : { $unset: { 'merge.wait': '' } }),
          ...(fresh.length > 0 && { $addToSet: { 'merge.beneath': { $each: fresh } } }),
          $inc: { revision: 1 },
        },
      },
    });
  }
  if (writes.length === 0) return;
  await store.tasks.bulkWrite(writes, { ordered: false });
  store.announce();
}
