import { present } from '@steward/api';
import type { StoreDecisionRequest, Verdict } from '@steward/api/internal/task/v1/queue';
import { newEvent } from '@steward/service';
import type { Filter } from 'mongodb';
import { onConflict } from '../conflicts/regeneration';
import { steward, type Context } from '../context';
import { cancelGates, startGates } from '../gates/gate';
import { abandonIfOutdated } from '../pull-requests/proposal';
import { wholeGates, type GateRecord, type QueueName, type QueueRecord } from '../records';
import { reasonsOf, summariseReasons } from '../tasks/approval-reasons';
import { changeTasks, type Change } from '../tasks/change';
import { asUpdate } from '../tasks/life';
import type { Merge } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';
import { describeBlame } from './blame-text';
import { eject } from './fixes';
import { beginLanding } from './landing';
import { contending, inQueue, isSlotAwaited, queueChanged } from './queue';
import { deferIfRefused } from './refused-hosts';
import { reportHold } from './report';

export type Decision = Omit<StoreDecisionRequest, 'queue'>;

/** Stores all of a decision or, if the queue has changed under it, none. */
export async function storeDecision(
  { store, findStewards }: Context,
  cluster: string,
  name: QueueName,
  decision: Decision,
) {
  const stewards = decision.landing && (await findStewards(cluster, name.projectId, 'fresh'));
  return changeTasks(
    store,
    steward(cluster),
    async (change): Promise<{ queue: QueueRecord; started: GateRecord[] }> => {
      const { session } = change;
      const project = await change.lockProject(name.projectId);
      const queue = await change.queue(name);
      if (queue.version !== decision.version || queue.landing) throw queueChanged();
      if (project?.queuePaused && (decision.landing ?? decision.start[0])) throw queueChanged();

      await cancelGates(store, decision.cancel, session);
      const started = await startGates(store, queue, decision.gateDigest, decision.start, session);
      const running = await store.gates
        .find({ cluster, projectId: name.projectId, status: 'running' }, { session })
        .toArray();
      if (started.length > 0 && running.length > decision.totalSlots) throw queueChanged();
      if (decision.flaky.length > 0)
        await store.gates.updateMany(
          { _id: { $in: decision.flaky }, ...wholeGates },
          { $set: { flaky: true } },
          { session },
        );

      // These write many tasks at once, so they come before any task is loaded into the change.
      if (decision.landing)
        await beginLanding(change, queue, decision.landing, decision.gateDigest, present(stewards));
      await markTesting(
        change,
        name,
        running.filter(({ target }) => target === name.target).flatMap(({ taskIds }) => taskIds),
      );

      await change.getAll([...decision.guarded, ...decision.verdicts].map(({ taskId }) => taskId));
      for (const { taskId, commit, reasons } of decision.guarded) {
        const task = await change.get(taskId);
        if (stillContends(task, commit))
          Object.assign(task.merge, { approvalReasons: reasons, approvalRules: decision.approvalRules });
      }
      for (const verdict of decision.verdicts) await applyVerdict(change, name, verdict);
      await abandonIfOutdated(change, queue);

      if (decision.cancel.length > 0 && (await isSlotAwaited(store, name.projectId, session))) {
        queue.outbox.push(newEvent('queue_changed', queue));
      }
      const isNewlyRed = decision.redGateId !== undefined && decision.redGateId !== queue.redGateId;
      if (
        isNewlyRed ||
        decision.totalSlots === 0 ||
        decision.verdicts.some(({ status }) => status === 'awaiting_approval')
      )
        reportHold(queue);
      const starved = decision.totalSlots > 0 && Object.values(decision.waiting).includes('no_slots');
      Object.assign(queue, {
        memory: decision.memory ? { json: decision.memory, gateDigest: decision.gateDigest } : undefined,
        order: decision.order,
        waiting: decision.waiting,
        suspicions: decision.suspicions,
        redGateId: decision.redGateId,
        starvedSince: starved ? (queue.starvedSince ?? new Date()) : undefined,
        fault: undefined,
        ...(decision.order.length === 0 && { blocked: undefined }),
      });
      return { queue, started };
    },
  );
}

export async function markTesting(
  { store, session }: Change,
  name: QueueName,
  taskIds: string[],
): Promise<void> {
  const ids = [...new Set(taskIds)];
  const write = ({ filter, set }: ReturnType<typeof asUpdate>, _id: Filter<TaskRecord>['_id']) => ({
    updateMany: {
      filter: { ...inQueue(name, ['pending', 'testing']), ...filter, _id },
      update: { $set: { ...set, updatedAt: new Date() }, $inc: { revision: 1 } },
    },
  });
  await store.tasks.bulkWrite(
    [write(asUpdate('test'), { $in: ids }), write(asUpdate('requeue', ['testing']), { $nin: ids })],
    { session },
  );
}

/** A verdict on a commit that has since been withdrawn or replaced says nothing. */
function stillContends(task: TaskRecord, commit: string): task is TaskRecord & { merge: Merge } {
  return task.commit === commit && task.merge?.status !== undefined && contending.includes(task.merge.status);
}

export async function applyVerdict(change: Change, { target }: QueueName, verdict: Verdict): Promise<void> {
  const { taskId, commit, status, gateId, base } = verdict;
  const task = await change.get(taskId);
  if (!stillContends(task, commit)) return;

  if (status === 'awaiting_approval') {
    change.move(task, 'ask_approval');
    task.merge.detail = summariseReasons(reasonsOf(task.merge));
    change.record(task, status, task.merge.detail);
  } else if (verdict.secrets.length > 0) {
    const hits = { ids: verdict.secrets, taskId, commit, places: verdict.refusal.split('\n') };
    await eject(change, task, { status: 'rejected', target, hits });
  } else if (status === 'rejected') {
    await eject(change, task, { status, target, reviewer: 'Steward', summary: verdict.refusal });
  } else if (status === 'conflict') {
    await onConflict(change, task, { base, files: verdict.conflictFiles });
  } else {
    const gate = gateId
      ? await change.store.gates.findOne({ _id: gateId }, { session: change.session })
      : undefined;
    if (gate?.probeOf) throw new Error(`${gate._id} is a probe, and only a whole gate can blame a change`);
    // A stranger's code must not get to ask an operator for a host.
    if (gate && !gate.untrusted && (await deferIfRefused(change, task, gate))) return;
    await eject(change, task, {
      status: 'test_failed',
      target,
      base,
      gateId,
      failure: gate?.failure ?? 'the gate failed',
      excerpt: gate?.excerpt ?? '',
      blame: describeBlame(verdict),
      testedWith: await change.getAll(verdict.testedWith),
    });
  }
}
