import { present } from '@steward/api';
import type { FollowPullRequestResponse } from '@steward/api/internal/git/v1/forge';
import { steward } from '../../context';
import { eject } from '../../queue/fixes';
import { readQueue } from '../../queue/queue';
import { closeMerged } from '../../queue/settle';
import type { QueueName } from '../../records';
import type { Store } from '../../store';
import { changeTasks } from '../../tasks/change';
import { deferIfWithheld } from '../../tasks/withdraw';
import { pauseAsUntested } from '../endings';
import { callOff } from '../proposal';
import { admit } from './news';

/** Records how a landing through a change's own pull request stands. Returns since when it has waited, if it does. */
export async function reportOwnLanding(
  store: Store,
  cluster: string,
  name: QueueName,
  landingId: string,
  { outcome, detail, needsPerson, commits, untested }: FollowPullRequestResponse,
): Promise<Date | undefined> {
  const waits = ['waiting', 'ready', 'rate_limited'].includes(outcome);
  const { landing: known, fault } = await readQueue(store, cluster, name);
  if (waits && known?.wait?.what === detail && !known.committed && !fault) return known.wait.since;

  return changeTasks(store, steward(cluster), async (change) => {
    const queue = await change.queue(name);
    const { landing } = queue;
    if (landing?.id !== landingId) return undefined;
    const offered = present(landing.changes[0]);
    const found = await change.get(offered.taskId);
    const task = Object.assign(found, { merge: present(found.merge) });
    delete queue.fault;

    if (outcome === 'landed') {
      delete queue.landing;
      const changes = [{ ...offered, candidate: commits[0] ?? offered.candidate }];
      await closeMerged(change, queue, { base: landing.base, changes, isWhole: !untested }, [task]);
      if (untested !== undefined) await pauseAsUntested(change, queue, untested);
      return undefined;
    }
    if (waits) {
      if (landing.wait?.what !== detail) landing.wait = { what: detail, since: new Date() };
      task.merge.detail = `its pull request waits for ${detail}`;
      // Only `waiting` shows that no merge has happened.
      if (outcome === 'waiting') delete landing.committed;
      if (!landing.committed) await deferIfWithheld(change, name.projectId, [task]);
      return landing.wait.since;
    }

    await callOff(change, queue);
    const { target, admission } = task.merge;
    if (outcome === 'held') {
      const verdict = { ...present(admission), waitsFor: detail, needsPerson };
      await admit({ change, root: task, task }, verdict);
    }
    if (outcome === 'unmergeable')
      await eject(change, task, { status: 'rejected', target, reviewer: 'Steward', summary: detail });
    await deferIfWithheld(change, name.projectId, [task]);
    return undefined;
  });
}
