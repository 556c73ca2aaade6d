import { InvalidInputError } from '@steward/api';
import { batchByKey, inTransaction, type Runtime } from '@steward/service';
import type { ClientSession } from 'mongodb';
import type { LockRecord, RequestRecord, Scope, Store } from './store';
import { openTable, type LockTable } from './table';

export type Outcome =
  | { outcome: 'changed'; locks: LockRecord[] }
  /** Nothing was written, because these records are in the way. */
  | { outcome: 'blocked'; locks: LockRecord[] };

/** It may throw an `InvalidInputError` only before it writes. */
type Rule = (table: LockTable) => Promise<Outcome>;

/** Applies a rule to a project's locks as if no other ran at the same time, once for each request. It may ask what overlaps `paths`. */
export type ChangeLocks = (
  scope: Scope,
  request: string | undefined,
  paths: string[],
  rule: Rule,
) => Promise<Outcome>;

interface Wanted {
  scope: Scope;
  request: string | undefined;
  paths: string[];
  rule: Rule;
}

const MOST_PATHS = 128;

/** A project's transactions all conflict, so the changes that wait for one share the next. */
export function lockChanger(store: Store, bus: Runtime['bus']): ChangeLocks {
  const change = batchByKey(
    (all: [Wanted, ...Wanted[]]) => inTransaction(store.db, (session) => applyAll(store, all, session)),
    { most: MOST_PATHS, weigh: ({ paths }) => 1 + paths.length },
  );
  return async (scope, request, paths, rule) => {
    const result = await change(scope.projectId, { scope, request, paths, rule });
    if (result instanceof InvalidInputError) throw result;
    if (result.outcome === 'changed') await bus.hint('locks', scope);
    return result;
  };
}

async function applyAll(store: Store, all: [Wanted, ...Wanted[]], session: ClientSession) {
  const ids = all.flatMap(({ request }) => request ?? []);
  const earlier =
    ids.length > 0 ? await store.requests.find({ _id: { $in: ids } }, { session }).toArray() : [];
  const table = await openTable(
    store,
    all[0].scope,
    all.flatMap(({ paths }) => paths),
    session,
  );
  const handled: RequestRecord[] = [];
  const results: (Outcome | InvalidInputError)[] = [];
  let hasChanged = false;

  for (const { request, rule } of all) {
    const repeated = [...earlier, ...handled].find(({ _id }) => _id === request);
    const result = repeated
      ? ({ outcome: 'changed', locks: repeated.locks } as const)
      : await rule(table).catch(ifInvalid);
    results.push(result);
    if (repeated || result instanceof InvalidInputError || result.outcome === 'blocked') continue;
    hasChanged = true;
    if (request) handled.push({ _id: request, locks: result.locks, at: new Date() });
  }
  await table.write();
  if (hasChanged)
    await store.projects.updateOne(
      { _id: all[0].scope.projectId },
      { $inc: { version: 1 } },
      { upsert: true, session },
    );
  if (handled.length > 0) await store.requests.insertMany(handled, { session });
  return results;
}

function ifInvalid(error: unknown): InvalidInputError {
  if (error instanceof InvalidInputError) return error;
  throw error;
}
