import type { Evidence } from '@steward/api/internal/task/v1/gate';
import type { GateRecord } from '../records';
import type { Store } from '../store';
import { countFlakes } from './flakes';
import { knownFlakes } from './flaky-tests';
import { historyId, type Scope } from './history';
import { mayBeFlakes, retriesFor } from './rules';

/** Joins what a runner has read to the tests' histories, and returns what a failed gate keeps of both. */
export async function weighEvidence(
  store: Store,
  gate: Scope & Pick<GateRecord, 'probeOf'>,
  evidence: Evidence,
): Promise<Partial<GateRecord>> {
  const { tests, suspects, changes, otherFailure, retestable } = evidence;
  if (tests.length === 0) return { suspects };
  // A flake of the last landing must be known now, and not only after the next sweep, which reports any fault.
  if (!gate.probeOf) await countFlakes(store, gate.projectId).catch(() => undefined);
  const ids = [...new Set(tests.map((test) => historyId(gate, test)))];
  const histories = await store.testHistories.find({ _id: { $in: ids } }).toArray();

  const brokeBefore = new Set(histories.flatMap(({ brokenBy = [] }) => brokenBy));
  const suspected = new Set(suspects.map(({ taskId }) => taskId));
  const byHistory = changes.flatMap(({ taskId, paths }) => {
    const path = suspected.has(taskId) ? undefined : paths.find((it) => brokeBefore.has(it));
    return path === undefined ? [] : { taskId, cause: 'history', path };
  });
  const found = { failedTests: tests, suspects: [...suspects, ...byHistory] };
  if (gate.probeOf) return found;

  const known = otherFailure ? [] : await knownFlakes(store, histories);
  return {
    ...found,
    retestable,
    evidence: { changes },
    flakeRetries: known.length === ids.length ? retriesFor(known) : 0,
    mayFlake: mayBeFlakes(evidence) || undefined,
  };
}
