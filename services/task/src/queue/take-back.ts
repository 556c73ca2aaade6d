import { steward } from '../context';
import { callOff, isWaiting } from '../pull-requests/proposal';
import type { QueueName, QueueRecord } from '../records';
import type { Store } from '../store';
import { changeTasks } from '../tasks/change';
import { endClaim } from '../claims/holding';
import { isQueued } from './enqueue';
import { eject } from './fixes';
import { requeueUnpushed } from './leave';
import { hasGrown, mayLand, readLine, type Line, type Stewards } from './line';

/** What has got further than it now may, because a reviewer was added or a change beneath it came or went. */
export function findOverreach(queue: QueueRecord, line: Line, stewards: Stewards) {
  if (queue.landing && !isWaiting(queue)) return undefined;
  const tested = (queue.landing ?? queue.unpushed)?.changes ?? [];
  const entries = [...line.values()];
  const found = {
    tested: !mayLand(line, stewards, tested),
    grown: entries.filter(hasGrown),
    // Until the rewritten change has landed, a worker would have nothing to rebase onto.
    stranded: entries.filter(({ replaced }) => replaced?.landed && stewards.gateSlots > 0),
  };
  return found.tested || found.grown.length + found.stranded.length > 0 ? found : undefined;
}

/** Takes back whatever `findOverreach` finds. */
export function takeBack(store: Store, cluster: string, name: QueueName, stewards: Stewards): Promise<void> {
  return changeTasks(store, steward(cluster), async (change) => {
    await change.lockProject(name.projectId);
    const queue = await change.queue(name);
    const found = findOverreach(queue, await readLine(store, name, change), stewards);
    if (!found) return;

    if (found.tested) {
      const tasks = await change.getAll(
        (queue.landing ?? queue.unpushed)?.changes.map(({ taskId }) => taskId) ?? [],
      );
      if (queue.landing)
        await callOff(change, queue, 'One of its changes now waits for a review, or for another change.');
      else await requeueUnpushed(change, queue);
      for (const task of tasks) change.emit(task, 'review_wanted');
    }
    for (const entry of found.grown) {
      const task = await change.get(entry.task._id);
      if (!isQueued(task)) continue;
      endClaim(change, task);
      const undone = {
        reviewed: undefined,
        approvedCommit: undefined,
        approvalReasons: undefined,
        detail: undefined,
      };
      change.move(task, 'requeue');
      Object.assign(task.merge, undone, { beneath: entry.beneath });
      change.record(task, 'review_outdated', 'it now brings commits that were part of another change');
      change.emit(task, 'review_wanted');
    }
    for (const {
      task: { _id },
      replaced,
    } of found.stranded) {
      const task = await change.get(_id);
      // An earlier one may have run out of fix rounds, and have had this one deferred with it.
      if (!isQueued(task)) continue;
      endClaim(change, task);
      if (replaced && task.commit)
        await eject(change, task, { status: 'conflict', target: name.target, replaced, tip: task.commit });
    }
  });
}
