import { afterLanding } from './batches';
import type { GateStart } from './decision';
import { keyOf } from './gate-ref';
import { afterGood } from './history';
import { NO_MEMORY, submission, type Batch, type PolicyMemory, type StoredBatch } from './memory';
import type { Plan } from './plan';
import { watchTarget } from './red-target';
import { readResults } from './results';
import type { Change, QueueState } from './state';

type Recalled = Pick<Plan, 'memory' | 'results' | 'batches' | 'suspects'>;

/** The stored memory, brought up to date with what has happened to the target and the changes. */
export function recall(state: QueueState): Recalled {
  const stored = { ...NO_MEMORY, ...state.memory };
  const { baseTree, lastLanding, pinned, probed, trials, approvalWentLast, reportedFlakes } = stored;
  const queued = new Map(state.changes.map((change) => [submission(change), change]));
  const ids = pinned.map((key) => key.slice(0, key.lastIndexOf('@')));
  const staying = new Set(ids.filter((_, index) => queued.get(pinned[index] ?? '')?.needsApproval === false));
  const hasLanded = lastLanding?.tree === state.baseTree && !lastLanding.ids.some((id) => staying.has(id));
  const landed = hasLanded ? lastLanding.ids : [];
  const watch = watchTarget(state, stored);
  const results = readResults(state.gates, watch.trustedSince);
  // After a push from outside, what is known of the changes on the old target says little.
  const isCurrent = (hasLanded || baseTree === state.baseTree) && !watch.red;

  const step = { ids: new Set(landed), order: ids, from: baseTree, to: state.baseTree };
  const batches = (isCurrent ? stored.batches : []).flatMap((packed): Batch[] => {
    const batch = afterLanding(unpack(packed, ids), step);
    const left = batch.ids.filter((id) => staying.has(id));
    if (left.length === 0 || results.lastAttempt(keyOf(batch)) === 0) return [];
    if (left.length === batch.ids.length) return [batch];
    // The change that left may have been the cause of a failure. A pass still speaks for the others.
    return results.pass(keyOf(batch)) ? [{ ...batch, ids: left, mixed: true }] : [];
  });
  const suspects = Object.entries(isCurrent ? stored.suspicions : {}).flatMap(([key, suspicion]) => {
    const change = queued.get(key);
    return change && !change.needsApproval ? [[change.id, suspicion] as const] : [];
  });
  const gateIds = new Set(state.gates.map(({ id }) => id));
  const memory = {
    ...NO_MEMORY,
    ...watch,
    history: afterGood(stored.history, landed.length),
    baseTree: state.baseTree,
    progressAt: baseTree === state.baseTree ? stored.progressAt : state.now,
    pinned,
    falseLeads: batches.length > 0 ? stored.falseLeads : 0,
    probesAreSlow: batches.length > 0 && stored.probesAreSlow,
    probing: isCurrent ? stored.probing : undefined,
    probed: probed.filter((id) => gateIds.has(id)),
    trials,
    approvalWentLast,
    reportedFlakes,
  };
  return { memory, results, batches, suspects: new Map(suspects) };
}

/** What the next decision must know of this one's batches and suspects. */
export function remember(
  { batches, suspects, results, gated, stacks }: Plan,
  queue: readonly Change[],
  start: readonly GateStart[],
): Pick<PolicyMemory, 'pinned' | 'batches' | 'suspicions'> {
  const starting = new Set(start.map(keyOf));
  const kept = batches.filter((batch) => starting.has(keyOf(batch)) || results.lastAttempt(keyOf(batch)) > 0);
  const repairs = [...gated.values()].flatMap(({ links, depth }) => links[depth - 1]?.id ?? []);
  const inUse = new Set([...kept.flatMap(({ ids }) => ids), ...suspects.keys(), ...repairs]);
  const chain = queue.filter(({ needsApproval }) => !needsApproval);
  // One that waits for a change outside the chain would come back ahead of those that are under test by then.
  const supported = new Set(stacks.supported(chain.map(({ id }) => id)));
  const pinned = chain
    .slice(0, chain.findLastIndex(({ id }) => inUse.has(id)) + 1)
    .filter(({ id }) => inUse.has(id) || supported.has(id));
  const places = new Map(pinned.map(({ id }, index) => [id, index]));
  return {
    pinned: pinned.map(submission),
    batches: kept.flatMap((batch) => (batch.ids.every((id) => places.has(id)) ? pack(batch, places) : [])),
    suspicions: Object.fromEntries(
      pinned.flatMap((change) => {
        const suspicion = suspects.get(change.id);
        return suspicion ? [[submission(change), suspicion]] : [];
      }),
    ),
  };
}

/** Most batches are a few stretches of the queue, so the memory does not grow with their sizes. */
function pack(batch: Batch, places: Map<string, number>): StoredBatch {
  const ranges: [number, number][] = [];
  for (const place of batch.ids.flatMap((id) => places.get(id) ?? [])) {
    const last = ranges.at(-1);
    if (last?.[1] === place) last[1]++;
    else ranges.push([place, place + 1]);
  }
  return { ...batch, ids: ranges };
}

function unpack(batch: StoredBatch, ids: readonly string[]): Batch {
  return { ...batch, ids: batch.ids.flatMap((range) => ids.slice(...range)) };
}
