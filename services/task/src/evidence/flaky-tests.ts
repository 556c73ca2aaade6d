import { present } from '@steward/api';
import type { FlakyTest } from '@steward/api/task/v1/evidence';
import { wholeGates, type TestHistory } from '../records';
import type { Store } from '../store';
import { countRuns, isKnownFlake, QUIET_MS, retriesFor } from './rules';

const RECENT_PASSES = 400;

export async function listFlakyTests(store: Store, projectId: string): Promise<FlakyTest[]> {
  const recent = { flakes: { $exists: true }, 'flakes.at': { $gt: new Date(Date.now() - QUIET_MS) } };
  const tests = await knownFlakes(store, await store.testHistories.find({ projectId, ...recent }).toArray());
  return tests.sort((a, b) => +present(b.lastFlakedAt) - +present(a.lastFlakedAt));
}

/** Those of one project's tests that are known to be flaky now. */
export async function knownFlakes(store: Store, histories: TestHistory[]): Promise<FlakyTest[]> {
  const taskIds = histories.flatMap(({ mendTaskId }) => mendTaskId ?? []);
  if (taskIds.length === 0) return [];
  const [tasks, passes] = await Promise.all([
    store.tasks
      .find({ _id: { $in: taskIds } }, { projection: { status: 1, resolution: 1, closedAt: 1 } })
      .toArray(),
    store.gates
      .find(
        { projectId: present(histories[0]).projectId, status: 'passed', ...wholeGates },
        { sort: { rank: -1 }, limit: RECENT_PASSES, projection: { target: 1, startedAt: 1 } },
      )
      .toArray(),
  ]);
  const byId = new Map(tasks.map((task) => [task._id, task]));
  return histories.flatMap(({ name, file, target, flakes = [], failures = 0, mendTaskId: taskId = '' }) => {
    if (!isKnownFlake(flakes, byId.get(taskId), new Date())) return [];
    const times = passes.flatMap((gate) => (gate.target === target ? gate.startedAt : []));
    const counts = countRuns(flakes, times, passes.length < RECENT_PASSES);
    const { gateId, at: lastFlakedAt } = present(flakes.at(-1));
    return {
      name,
      file,
      target,
      ...counts,
      failures,
      retries: retriesFor([counts]),
      taskId,
      gateId,
      lastFlakedAt,
    };
  });
}
