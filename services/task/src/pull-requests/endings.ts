import { present } from '@steward/api';
import type { FollowPullRequestResponse } from '@steward/api/internal/git/v1/forge';
import { newEvent } from '@steward/service';
import { steward } from '../context';
import { recordFailedChecks } from '../gates/gate';
import { eject } from '../queue/fixes';
import { reportHold } from '../queue/report';
import { closeMerged, reject } from '../queue/settle';
import type { LandingRecord, QueueName, QueueRecord } from '../records';
import type { Store } from '../store';
import { changeTasks, type Change } from '../tasks/change';
import type { Queued } from '../tasks/task';
import { deferIfWithheld, deferTask } from '../tasks/withdraw';
import { keepObjection } from './objection';
import { abandon, callOff } from './proposal';
import { adopt, renew } from './waiting';

interface Ending {
  change: Change;
  queue: QueueRecord;
  landing: LandingRecord;
  tasks: Queued[];
  standing: FollowPullRequestResponse;
}

/** In case the target's check is run again, and passes, on the same commit. */
const RED_TARGET_RETRY_MS = 3600_000;

const endings = {
  landed,
  check_failed: checkFailed,
  target_red: targetRed,
  changes_requested: changesRequested,

  async check_cancelled({ change, queue, standing }: Ending) {
    for (const merge of await callOff(change, queue)) {
      merge.detail = `${standing.detail}, and is being run again`;
      renew(merge);
    }
  },

  target_moved: ({ change, queue }: Ending) => callOff(change, queue),

  taken_over: ({ change, queue, standing }: Ending) =>
    callOff(change, queue, `Steward offers the tested changes in a new pull request: ${standing.detail}.`),

  async rejected({ change, queue, tasks, standing }: Ending) {
    await callOff(change, queue, 'The origin refused its branch.');
    reject(change, queue, tasks, standing.detail, false);
  },

  async closed({ change, queue, tasks, standing }: Ending) {
    await callOff(change, queue, 'It was closed.');
    for (const task of tasks) {
      if (task.status === 'review')
        await deferTask(
          change,
          task,
          'pull_request_closed',
          `somebody closed its pull request, ${standing.url ?? ''}`,
        );
    }
  },
};

export const isEnding = (outcome: string): outcome is keyof typeof endings => Object.hasOwn(endings, outcome);

/** Records how a landing through a pull request ended. Does nothing if that has been recorded. */
export function endPullRequest(
  store: Store,
  cluster: string,
  name: QueueName,
  landingId: string,
  standing: FollowPullRequestResponse & { outcome: keyof typeof endings },
): Promise<void> {
  return changeTasks(store, steward(cluster), async (change) => {
    const queue = await change.queue(name);
    const { landing } = queue;
    if (landing?.id !== landingId) return;
    const tasks = (await adopt(change, queue, standing)).map((task): Queued =>
      Object.assign(task, { merge: present(task.merge) }),
    );
    delete queue.fault;
    const { branch } = present(queue.proposal);
    await endings[standing.outcome]({ change, queue, landing, tasks, standing });
    // This very look has shown what people did to it.
    for (const leftover of queue.leftovers ?? [])
      if (leftover.proposal.branch === branch) leftover.unheeded = [];
    if (standing.outcome !== 'landed') await deferIfWithheld(change, name.projectId, tasks);
  });
}

async function landed({ change, queue, landing, tasks, standing: { commits, untested } }: Ending) {
  const suspects = (queue.suspects ?? 0) - tasks.length;
  const changes = landing.changes.map((it, index) => ({ ...it, candidate: commits[index] ?? it.candidate }));
  delete queue.landing;
  abandon(queue, `Its changes are on ${queue.target}.`);
  await closeMerged(change, queue, { ...landing, changes }, tasks);
  narrow(queue, suspects);
  if (untested !== undefined) await pauseAsUntested(change, queue, untested);
}

export async function pauseAsUntested(change: Change, queue: QueueRecord, why: string): Promise<void> {
  queue.untested = why;
  reportHold(queue);
  queue.outbox.push(newEvent('queue_changed', queue));
  await change.store.projects.updateOne(
    { _id: queue.projectId },
    { $set: { queuePaused: true }, $inc: { version: 1 } },
    { upsert: true, session: change.session },
  );
}

/** The next `suspects` changes hold one that fails. Half of them are offered next. */
function narrow(queue: QueueRecord, suspects: number): void {
  Object.assign(
    queue,
    suspects > 0
      ? { suspects, batchCap: Math.ceil(suspects / 2) }
      : { suspects: undefined, batchCap: undefined },
  );
}

async function checkFailed({ change, queue, landing, tasks, standing: { detail, report, url } }: Ending) {
  const [task, another] = tasks;
  if (!task || another) {
    await callOff(change, queue, `Steward offers these changes in parts, to find why ${detail}.`);
    narrow(queue, tasks.length);
    return;
  }
  // As with any gate, a change is blamed only when it has failed twice.
  if (!task.merge.failedCheck) {
    await callOff(change, queue);
    Object.assign(task.merge, { failedCheck: true, detail: `${detail} once, and is being tried again` });
    renew(task.merge);
    return;
  }
  await callOff(change, queue, `It has a fix task now, since ${detail} twice.`);
  narrow(queue, 0);
  task.merge.pullRequestUrl = url;
  const result = { failure: detail, excerpt: report };
  const gateId = await recordFailedChecks(change, queue, landing, result);
  const { target } = queue;
  await eject(change, task, {
    status: 'test_failed',
    target,
    base: landing.base,
    gateId,
    testedWith: [],
    ...result,
  });
}

/** Nobody is blamed. The changes stand aside until the target moves, so that a repair can go ahead of them. */
async function targetRed({ change, queue, landing, tasks, standing: { detail } }: Ending) {
  await callOff(change, queue, `Its changes wait for a repair, since ${detail}.`);
  narrow(queue, 0);
  const retryAt = new Date(Date.now() + RED_TARGET_RETRY_MS);
  for (const task of tasks) {
    change.move(task, 'fail');
    Object.assign(task.merge, { detail, retryAt, redTip: landing.base });
    renew(task.merge);
    change.record(task, 'target_red', detail);
  }
}

async function changesRequested({ change, queue, tasks, standing }: Ending) {
  const { taskIds, detail: reviewer, report: summary, url } = standing;
  const approval = standing.needsNoReview
    ? ' A fix lands only once a person has approved it in Steward.'
    : '';
  const comment = `The review has gone to a fix task for ${taskIds.join(', ')}. New pull requests follow.${approval}`;
  await callOff(change, queue, comment);
  narrow(queue, 0);
  for (const task of tasks) {
    if (!taskIds.includes(task._id) || task.merge.status !== 'pending') continue;
    task.merge.pullRequestUrl = url;
    await keepObjection(change, task, task.commit, standing);
    await eject(change, task, { status: 'rejected', target: queue.target, reviewer, summary });
  }
}
