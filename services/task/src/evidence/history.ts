import { createHash } from 'node:crypto';
import type { FailedTest } from '@steward/api/task/v1/evidence';
import type { GateRecord, TestHistory } from '../records';
import type { Store } from '../store';
import type { Change } from '../tasks/change';

const KEPT_TESTS = 2000;
const KEPT_PATHS = 50;
/** A change with more paths, or a failure of more tests, says little about any one of them. */
const MOST_TELLING = 20;

export type Scope = Pick<GateRecord, 'cluster' | 'projectId' | 'target'>;

export function historyId({ projectId, target }: Scope, { file, name }: FailedTest): string {
  return createHash('sha256')
    .update(JSON.stringify([projectId, target, file, name]))
    .digest('base64url');
}

export function newHistory(scope: Scope, test: FailedTest): TestHistory {
  const { cluster, projectId, target } = scope;
  const { name, file } = test;
  return { _id: historyId(scope, test), cluster, projectId, target, name, file, updatedAt: new Date() };
}

export async function noteFailures(
  { testHistories }: Store,
  scope: Scope,
  tests: FailedTest[],
): Promise<void> {
  if (tests.length === 0) return;
  const { upsertedCount } = await testHistories.bulkWrite(
    tests.map((test) => {
      const { _id, ...$set } = newHistory(scope, test);
      return { updateOne: { filter: { _id }, update: { $set, $inc: { failures: 1 } }, upsert: true } };
    }),
  );
  if (upsertedCount === 0) return;
  const { projectId } = scope;
  const excess = (await testHistories.countDocuments({ projectId })) - KEPT_TESTS;
  if (excess <= 0) return;
  // Those that have flaked go last, since they know their tasks.
  const oldest = await testHistories
    .find({ projectId }, { sort: { mendTaskId: 1, updatedAt: 1 }, limit: excess, projection: { _id: 1 } })
    .toArray();
  await testHistories.deleteMany({ _id: { $in: oldest.map(({ _id }) => _id) } });
}

/** Remembers that this change's paths broke the gate's failed tests, and returns those tests. */
export async function noteBlame(
  { store, session }: Change,
  gateId: string,
  taskId: string,
): Promise<FailedTest[]> {
  const gate = await store.gates.findOne({ _id: gateId }, { session, projection: { excerpt: 0 } });
  if (!gate?.failedTests) return [];
  const paths = gate.evidence?.changes.find((change) => change.taskId === taskId)?.paths ?? [];
  if ([paths, gate.failedTests].every(({ length }) => length > 0 && length <= MOST_TELLING))
    await store.testHistories.updateMany(
      { _id: { $in: gate.failedTests.map((test) => historyId(gate, test)) } },
      { $push: { brokenBy: { $each: paths, $slice: -KEPT_PATHS } } },
      { session },
    );
  return gate.failedTests;
}
