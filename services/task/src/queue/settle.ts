import { present } from '@steward/api';
import { secondsSince } from '@steward/service';
import { steward } from '../context';
import { releaseDependants } from '../dependencies/dependencies';
import { timeToLand } from '../metrics';
import type { LandingRecord, QueueName, QueueRecord } from '../records';
import type { Store } from '../store';
import { changeTasks, type Change } from '../tasks/change';
import { markClosed } from '../tasks/close';
import type { Merge } from '../tasks/parts';
import type { Queued, TaskRecord } from '../tasks/task';
import { deferIfWithheld } from '../tasks/withdraw';
import { addToReport, reportHold } from './report';

export const landingOutcomes = ['landed', 'target_moved', 'rejected', 'local_edits'] as const;

interface Report {
  landingId: string;
  outcome: (typeof landingOutcomes)[number];
  detail: string;
}

const LOCAL_EDITS_RETRY_MS = 3000;
const FIRST_REJECTION_RETRY_MS = 5000;
const LONGEST_REJECTION_RETRY_MS = 600_000;

export function settleLanding(store: Store, cluster: string, name: QueueName, report: Report): Promise<void> {
  return changeTasks(store, steward(cluster), async (change) => {
    const queue = await change.queue(name);
    const { landing, unpushed } = queue;
    if (landing?.id !== report.landingId) return;
    const tasks = (await change.getAll(landing.changes.map(({ taskId }) => taskId))).map((task): Queued =>
      Object.assign(task, { merge: present(task.merge) }),
    );
    delete queue.landing;
    const wasBlocked = queue.blocked !== undefined;
    delete queue.blocked;
    delete queue.fault;
    // A push while commits wait in the mirror is the push of those commits.
    if (!landing.keepInMirror) delete queue.unpushed;

    if (report.outcome !== 'landed') for (const task of tasks) change.move(task, 'requeue');
    switch (report.outcome) {
      case 'landed':
        if (landing.keepInMirror) keepForPush(change, queue, landing, tasks);
        else await closeMerged(change, queue, landing, tasks);
        break;
      case 'rejected':
        reject(change, queue, tasks, report.detail, unpushed !== undefined);
        break;
      case 'local_edits':
        queue.blocked = { detail: report.detail, retryAt: new Date(Date.now() + LOCAL_EDITS_RETRY_MS) };
        if (!wasBlocked) reportHold(queue);
        break;
      case 'target_moved':
        break;
    }
    if (report.outcome !== 'landed' || landing.keepInMirror) {
      const waiting = await change.getAll(queue.unpushed?.changes.map(({ taskId }) => taskId) ?? []);
      await deferIfWithheld(change, name.projectId, [...tasks, ...waiting]);
    }
  });
}

function keepForPush(
  change: Change,
  queue: QueueRecord,
  { base, tip, tree, changes }: LandingRecord,
  tasks: Queued[],
): void {
  const requested = (queue.unpushed?.requested ?? false) || tasks.some(({ merge }) => merge.pushRequested);
  queue.unpushed = { base, tip, tree, changes: [...(queue.unpushed?.changes ?? []), ...changes], requested };
  for (const task of tasks) {
    change.move(task, 'hold_push');
    change.record(task, 'awaiting_push');
  }
}

export async function closeMerged(
  change: Change,
  queue: QueueRecord,
  landing: { base?: string; changes: { candidate: string; own?: string[] }[]; isWhole?: boolean },
  tasks: Queued[],
): Promise<void> {
  const { target } = queue;
  await change.getAll(tasks.flatMap(({ fixes }) => fixes ?? []));
  const closed: TaskRecord[] = [];
  for (const [index, task] of tasks.entries()) {
    const { candidate: commit, own = task.merge.commits } = present(landing.changes[index]);
    const root = task.fixes ? await change.get(task.fixes) : task;
    noteLanded(root, task.merge, own, landing.changes[index - 1]?.candidate ?? landing.base, landing.isWhole);
    addToReport(queue, 'landed', root, commit);
    const { message, arrival, gateId, pullRequestUrl } = task.merge;
    change.afterwards.push(() => change.store.metrics.record(timeToLand, task, secondsSince(arrival / 1000)));
    for (const merged of new Set([task, root])) {
      merged.merge = { status: 'merged', target, message, arrival, gateId, pullRequestUrl, commits: [] };
      merged.mergeCommit = commit;
      markClosed(change, merged, 'land', `${commit} on ${target}`);
      change.emit(merged, 'task_merged', { target, commit });
      closed.push(merged);
    }
  }
  await releaseDependants(change, closed);
  delete queue.batchCap;
}

function noteLanded(
  root: TaskRecord,
  { target, commits }: Merge,
  own: string[],
  base?: string,
  isWhole?: boolean,
): void {
  const replaced = (root.submitted ?? []).filter(
    (it) => it.target === target && !commits.includes(it.commit),
  );
  const beneath = commits.filter((commit) => !own.includes(commit));
  root.landed = {
    target,
    replaced,
    base,
    isWhole,
    beneath,
    commits: [...own, ...replaced.map(({ commit }) => commit)],
  };
  delete root.submitted;
}

/** The origin does not say which commit it minds, so landings are halved until one stands alone. */
export function reject(
  change: Change,
  queue: QueueRecord,
  tasks: Queued[],
  reason: string,
  together: boolean,
): void {
  const detail = `the origin rejected the push: ${reason}`;
  if (!together) queue.batchCap = Math.ceil(tasks.length / 2);
  for (const task of tasks) {
    const { merge } = task;
    merge.detail = detail;
    if (tasks.length > 1 && !together) continue;

    const rejections = merge.rejections ?? 0;
    const wait = Math.min(LONGEST_REJECTION_RETRY_MS, FIRST_REJECTION_RETRY_MS * 2 ** rejections);
    change.move(task, 'fail');
    Object.assign(merge, { rejections: rejections + 1, retryAt: new Date(Date.now() + wait) });
    delete merge.pushRequested;
    delete merge.redTip;
    if (rejections > 0) continue;
    change.record(task, 'push_rejected', detail);
    change.emit(task, 'push_rejected', { title: task.title, detail });
    change.emit(task, 'merge_failed', { status: 'failed', target: queue.target });
  }
}
