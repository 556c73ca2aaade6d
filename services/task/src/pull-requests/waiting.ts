import { present } from '@steward/api';
import type { FollowPullRequestResponse } from '@steward/api/internal/git/v1/forge';
import { steward } from '../context';
import { markTesting } from '../queue/decision';
import { readLine, requireLandable, type Stewards } from '../queue/line';
import { inQueue, queueChanged, readQueue } from '../queue/queue';
import { reportHold } from '../queue/report';
import type { QueueName, QueueRecord } from '../records';
import type { Store } from '../store';
import { changeTasks, type Change } from '../tasks/change';
import { deferIfWithheld } from '../tasks/withdraw';
import type { Merge } from '../tasks/parts';

/** Shows what a pull request waits for. Returns since when it has. */
export async function noteWait(
  store: Store,
  cluster: string,
  name: QueueName,
  landingId: string,
  standing: FollowPullRequestResponse,
): Promise<Date> {
  const { outcome, detail: what, needsPerson } = standing;
  // Only `waiting` shows that no merge has happened.
  const releases = outcome === 'waiting';
  const [known, idle] = await Promise.all([
    readQueue(store, cluster, name),
    hasIdleTesting(store, cluster, name),
  ]);
  const { wait, number } = known.proposal ?? {};
  const isNews = wait?.what !== what || (standing.number ?? number) !== number || known.fault !== undefined;
  if (wait && !isNews && !idle && !(releases && known.landing?.committed)) return wait.since;

  return changeTasks(store, steward(cluster), async (change) => {
    const queue = await change.queue(name);
    const { landing, proposal } = queue;
    if (landing?.id !== landingId || !proposal) return new Date();
    if (idle) await markTesting(change, name, await underTest(store, cluster, name));
    const tasks = await adopt(change, queue, standing);
    const since = proposal.wait?.what === what ? proposal.wait.since : new Date();
    if (needsPerson && !proposal.wait?.needsPerson) reportHold(queue);
    proposal.wait = { what, needsPerson, since };
    for (const { merge } of tasks) present(merge).detail = `its pull request waits for ${what}`;
    delete queue.fault;
    if (releases && landing.committed) {
      delete landing.committed;
      await deferIfWithheld(change, name.projectId, tasks);
    }
    return since;
  });
}

const underTest = (store: Store, cluster: string, { projectId, target }: QueueName) =>
  store.gates.distinct('taskIds', { cluster, projectId, target, status: 'running' });

/** No decision is made while a pull request waits, so the changes behind it would show `testing` all that time. */
async function hasIdleTesting(store: Store, cluster: string, name: QueueName): Promise<boolean> {
  const filter = { ...inQueue(name, ['testing']), _id: { $nin: await underTest(store, cluster, name) } };
  return (await store.tasks.findOne(filter, { projection: { _id: 1 } })) !== null;
}

/** Notes the pull request's address on the queue and on the landing's tasks, which it returns. */
export async function adopt(change: Change, queue: QueueRecord, { number, url }: FollowPullRequestResponse) {
  const tasks = await change.getAll(present(queue.landing).changes.map(({ taskId }) => taskId));
  if (!queue.proposal || url === undefined) return tasks;
  Object.assign(queue.proposal, { number, url });
  for (const task of tasks) {
    const merge = present(task.merge);
    if (merge.pullRequestUrl !== url) change.record(task, 'pull_request_opened', url);
    merge.pullRequestUrl = url;
  }
  return tasks;
}

/** The point of no return, just before the merge. */
export function commitLanding(
  store: Store,
  cluster: string,
  name: QueueName,
  landingId: string,
  stewards: Stewards,
): Promise<void> {
  return changeTasks(store, steward(cluster), async (change) => {
    const project = await change.lockProject(name.projectId);
    const { landing, leftovers } = await change.queue(name);
    if (landing?.id !== landingId || project?.queuePaused) throw queueChanged();
    if (leftovers?.some(({ unheeded }) => unheeded.length > 0)) throw queueChanged();
    requireLandable(await readLine(store, name, change), stewards, landing.changes);
    landing.committed = true;
  });
}

/** A forge runs its checks once for a commit, so another run needs another commit of the same tree. */
export function renew(merge: Merge): void {
  merge.rebuilds = (merge.rebuilds ?? 0) + 1;
}
