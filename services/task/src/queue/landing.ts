import { present } from '@steward/api';
import type { NewLanding } from '@steward/api/internal/task/v1/queue';
import { newId } from '@steward/service';
import { steward } from '../context';
import { abandon, propose } from '../pull-requests/proposal';
import { wholeGates, type Chain, type QueueName, type QueueRecord } from '../records';
import type { Store } from '../store';
import { changeTasks, type Change } from '../tasks/change';
import { asUpdate } from '../tasks/life';
import { requeueUnpushed } from './leave';
import { readLine, requireLandable, type Stewards } from './line';
import { contending, queueChanged } from './queue';

/**
 * Records what is about to be pushed, after checking once more what the driver relied on: that this
 * tree passed, and that each change is still wanted, at this commit, reviewed and approved if it must be,
 * and after those that it is stacked on.
 */
export async function beginLanding(
  change: Change,
  queue: QueueRecord,
  landing: NewLanding,
  gateDigest: string,
  stewards: Stewards,
): Promise<void> {
  const { store, session } = change;
  const { base, tip, tree, gateId } = landing;
  if (tip !== (queue.unpushed?.tip ?? base)) {
    const passed =
      gateId &&
      (await store.gates.findOne(
        { _id: gateId, tree, gateDigest, status: 'passed', ...wholeGates },
        { session },
      ));
    if (!passed) throw new Error(`no gate has passed the tree ${tree}`);
  }

  const fields = [
    'branch',
    'originCommit',
    'traceparent',
    'merge.approvedSecrets',
    'merge.approvedCommit',
    'merge.approvalReasons',
    'merge.sentBackBy',
  ];
  const line = await readLine(store, queue, { fields, session });
  requireLandable(line, stewards, [...(queue.unpushed?.changes ?? []), ...landing.changes]);
  const changes = landing.changes.map(({ taskId, commit, candidate }) => {
    const { task, own } = present(line.get(taskId));
    const { status, approvalReasons, sentBackBy, approvedCommit } = task.merge;
    if (
      task.commit !== commit ||
      !contending.some((it) => it === status) ||
      ((approvalReasons ?? sentBackBy) && approvedCommit !== commit)
    )
      throw queueChanged();
    return {
      taskId,
      commit,
      candidate,
      own,
      rootId: task.fixes,
      // Deleting its branch before the forge has seen the merge would close the pull request.
      branch: task.merge.pullKind && task.originCommit ? undefined : task.branch,
      originCommit: task.originCommit,
      traceparent: task.traceparent,
      approvedSecrets: task.merge.approvedSecrets,
    };
  });
  await record(change, queue, { base, tip, tree, changes }, landing.keepInMirror, gateId);
  const { viaPullRequest, needsChecks } = landing;
  if (landing.viaOwnPullRequest) {
    abandon(queue, 'Another pull request goes first. Its changes follow in a new one.');
    Object.assign(present(queue.landing), { viaPullRequest: true, viaOwn: true, needsChecks, gateDigest });
  } else if (viaPullRequest)
    await propose(
      change,
      queue,
      Object.assign(present(queue.landing), { viaPullRequest, needsChecks, gateDigest }),
    );
  else abandon(queue, 'Steward lands by a push now.');
}

async function record(
  { store, session }: Change,
  queue: QueueRecord,
  chain: Chain,
  keepInMirror: boolean,
  gateId?: string,
) {
  queue.landing = { ...chain, id: newId('l', 16), keepInMirror, gateId };
  const { filter, set } = asUpdate('begin_landing');
  const { matchedCount } = await store.tasks.updateMany(
    { ...filter, _id: { $in: chain.changes.map(({ taskId }) => taskId) } },
    { $set: { ...set, 'merge.gateId': gateId, updatedAt: new Date() }, $inc: { revision: 1 } },
    { session },
  );
  if (matchedCount < chain.changes.length)
    throw new Error('a landing holds a task that is in no state to land');
}

export function releaseUnpushed(
  store: Store,
  cluster: string,
  name: QueueName,
  version: number,
  base: string | undefined,
  stewards: Stewards,
): Promise<void> {
  return changeTasks(store, steward(cluster), async (change) => {
    const queue = await change.queue(name);
    if (queue.version !== version) throw queueChanged();
    const { requested: _, ...chain } = present(queue.unpushed);
    if (chain.base !== base) return requeueUnpushed(change, queue);
    await change.lockProject(name.projectId);
    requireLandable(await readLine(store, name, change), stewards, chain.changes);
    await record(change, queue, chain, false);
  });
}
