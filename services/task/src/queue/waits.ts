import { present } from '@steward/api';
import type { AnyBulkWriteOperation } from 'mongodb';
import type { Store } from '../store';
import type { TaskRecord } from '../tasks/task';
import { needsReview, type Entry, type Line, type Stewards } from './line';

const baseStates: Record<string, string> = {
  awaiting_approval: 'awaits approval',
  rejected: 'was rejected',
  test_failed: 'failed its tests',
  conflict: 'has a conflict',
  failed: 'is to be offered to the origin again',
};

/** For each change that waits for a steward, a person or another change, a sentence that says for whom. */
export function explainWaits(line: Line, stewards: Stewards): Map<string, string | undefined> {
  const known = new Map<string, Obstacle | undefined>();

  /** The lowest change beneath this one that is not on its way. */
  function obstacleTo({ task, bases }: Entry): Obstacle | undefined {
    if (known.has(task._id)) return known.get(task._id);
    // It is met again only if it is beneath itself.
    known.set(task._id, {
      id: task.fixes ?? task._id,
      state: 'holds commits of a change that is stacked on it. Rebase or close one of them',
    });
    let found: Obstacle | undefined;
    for (const base of bases) {
      const entry = line.get(base._id);
      const state = stateOf(base, entry, stewards);
      found ??= (entry && obstacleTo(entry)) ?? (state ? { id: base.fixes ?? base._id, state } : undefined);
    }
    known.set(task._id, found);
    return found;
  }

  function waitOf(entry: Entry): string | undefined {
    const { replaced, task } = entry;
    if (task.merge.status === 'merging' || task.merge.status === 'awaiting_approval') return undefined;
    if (replaced)
      return `it is stacked on ${replaced.commit.slice(0, 12)}, which ${replaced.of} has replaced. Rebase it, and submit it again`;
    if (needsReview(entry, stewards))
      return `it waits for a review by ${stewards.reviewerNames.join(' or ')}`;
    const obstacle = obstacleTo(entry);
    if (obstacle) return `it is stacked on ${obstacle.id}, which ${obstacle.state}`;
    return stewards.gateHold && `it waits for a merge steward: ${stewards.gateHold}`;
  }

  return new Map([...line].map(([id, entry]) => [id, waitOf(entry)]));
}

interface Obstacle {
  id: string;
  /** Follows "which". */
  state: string;
}

function stateOf({ merge }: TaskRecord, entry: Entry | undefined, stewards: Stewards): string | undefined {
  if (!merge?.status) return 'is being worked on';
  if (entry?.replaced) return 'has to be rebased';
  if (!entry) return baseStates[merge.status] ?? `is now meant for ${merge.target}`;
  return baseStates[merge.status] ?? (needsReview(entry, stewards) ? 'waits for its review' : undefined);
}

/** Writes on each task what it waits for, and which of its commits are shown as those of other changes. */
export async function noteWaits(store: Store, line: Line, stewards: Stewards): Promise<void> {
  const writes: AnyBulkWriteOperation<TaskRecord>[] = [];
  for (const [_id, wait] of explainWaits(line, stewards)) {
    const { task, beneath } = present(line.get(_id));
    const noted = new Set(task.merge.beneath);
    const fresh = beneath.filter((commit) => !noted.has(commit));
    if (wait === task.merge.wait && fresh.length === 0) continue;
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
