import { present } from '@steward/api';
import type { Evidence } from '@steward/api/internal/task/v1/gate';
import type { GateRun, NewGate } from '@steward/api/internal/task/v1/queue';
import type { Gate } from '@steward/api/task/v1/queue';
import { newEvent, newId, secondsSince } from '@steward/service';
import type { ClientSession } from 'mongodb';
import { nextArrival } from '../arrival';
import { noteFailures } from '../evidence/history';
import { weighEvidence } from '../evidence/weigh';
import { gateDuration } from '../metrics';
import { isSlotAwaited } from '../queue/queue';
import type { GateRecord, LandingRecord, QueueRecord } from '../records';
import type { Store } from '../store';
import type { Change } from '../tasks/change';

export async function startGates(
  store: Store,
  { cluster, projectId, target }: QueueRecord,
  gateDigest: string,
  wanted: NewGate[],
  session: ClientSession,
): Promise<GateRecord[]> {
  const ofForks = {
    _id: { $in: [...new Set(wanted.flatMap(({ taskIds }) => taskIds))] },
    'merge.pullKind': 'fork',
  };
  const forks = wanted.length > 0 ? await store.tasks.distinct('_id', ofForks, { session }) : [];
  const gates = wanted.map((gate): GateRecord => {
    const _id = newId('g');
    return {
      ...gate,
      _id,
      cluster,
      projectId,
      target,
      gateDigest,
      rank: `${nextArrival()}/${_id}`,
      status: 'running',
      lastTaskId: gate.taskIds.at(-1),
      untrusted: forks.some((id) => gate.taskIds.includes(id)) || undefined,
      startedAt: new Date(gate.startedAt),
      outbox: [],
    };
  });
  if (gates.length > 0) await store.gates.insertMany(gates, { session });
  return gates;
}

/** Keeps a forge's failed checks as a gate, so that they are shown wherever a gate's failure is. */
export async function recordFailedChecks(
  { store, session }: Change,
  queue: QueueRecord,
  { base: baseCommit, tip: commit, tree, changes }: LandingRecord,
  result: { failure: string; excerpt: string },
): Promise<string> {
  const taskIds = changes.map(({ taskId }) => taskId);
  const wanted = { tree, commit, baseCommit, taskIds, linkCommits: [], attempt: 1, startedAt: Date.now() };
  const { _id } = present((await startGates(store, queue, 'forge', [wanted], session))[0]);
  await store.gates.updateOne(
    { _id },
    { $set: { ...result, status: 'failed', finishedAt: new Date() } },
    { session },
  );
  await store.gateLogs.insertOne({ gateId: _id, sequence: 0, text: `${result.excerpt}\n` }, { session });
  return _id;
}

export async function cancelGates(store: Store, ids: string[], session: ClientSession): Promise<void> {
  if (ids.length === 0) return;
  for (const gate of await store.gates
    .find({ _id: { $in: ids }, status: 'running' }, { session })
    .toArray()) {
    await store.gates.updateOne(
      { _id: gate._id },
      {
        $set: { status: 'cancelled', finishedAt: new Date() },
        $push: { outbox: newEvent('gate_cancelled', gate, { gateId: gate._id }) },
      },
      { session },
    );
  }
}

export async function finishGate(
  store: Store,
  cluster: string,
  id: string,
  result: Pick<GateRecord, 'status' | 'failure' | 'excerpt' | 'refusedHosts'>,
  evidence?: Evidence,
): Promise<void> {
  const running = { cluster, _id: id, status: 'running' } as const;
  const gate = await store.gates.findOne(running, {
    projection: { cluster: 1, projectId: 1, target: 1, startedAt: 1, probeOf: 1 },
  });
  if (!gate) return;
  const [forAll, findings] = await Promise.all([
    isSlotAwaited(store, gate.projectId),
    result.status === 'failed' && evidence ? weighEvidence(store, gate, evidence) : undefined,
  ]);
  const { modifiedCount } = await store.gates.updateOne(running, {
    $set: { ...result, ...findings, finishedAt: new Date() },
    $push: { outbox: newEvent('queue_changed', gate, forAll ? {} : { target: gate.target }) },
  });
  store.announce();
  if (modifiedCount === 0 || result.status === 'cancelled' || gate.probeOf) return;
  store.metrics.record(gateDuration, gate, secondsSince(gate.startedAt), { result: result.status });
  await noteFailures(store, gate, findings?.failedTests ?? []);
}

export function toGate(gate: GateRecord): Gate {
  return { flaky: false, failedTests: [], suspects: [], ...gate, id: gate._id, finishedAt: gate.finishedAt };
}

export function toGateRun(gate: GateRecord): GateRun {
  return {
    suspects: [],
    retestable: false,
    flakeRetries: 0,
    ...gate,
    untrusted: gate.untrusted ?? false,
    id: gate._id,
    startedAt: gate.startedAt.getTime(),
    finishedAt: gate.finishedAt?.getTime(),
  };
}
