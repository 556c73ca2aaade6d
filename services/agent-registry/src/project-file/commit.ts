import { RefusedError } from '@steward/api';
import { inTransaction, isDuplicate, newEvent } from '@steward/service';
import type { ClientSession, Db } from 'mongodb';
import { agentChanged, type AgentRecord } from '../agents/agent';
import { stopInteractive } from '../agents/agents';
import type { Context } from '../context';
import { cancelUnwanted } from '../runs/end';
import type { Scope } from '../scope';
import type { Store } from '../store';
import { plan, type Request } from './plan';
import { describe, readState, type State } from './state';

/** Whichever of the commit and the git service's question stores this first decides an apply. */
interface ApplyRecord extends Scope {
  _id: string;
  committed: boolean;
  /** The agents whose sessions and runs are still to be ended. */
  removed: AgentRecord[];
}

const EVENT_KEPT_MS = 24 * 3600_000;
const appliesOf = (db: Db) => db.collection<ApplyRecord>('applies');

/** `expected` is what `describe` gave when the person was shown the difference. */
export async function commit(
  { db, store }: Context,
  applyId: string,
  request: Request,
  expected: string,
): Promise<void> {
  const changed = () =>
    new RefusedError(
      'the project has changed since the difference was worked out. Nothing was applied. Apply the file again.',
      { reason: 'project_changed' },
    );
  await inTransaction(db, async (session) => {
    const before = await readState(store, request.scope, session);
    const { after, issues } = await plan(before, request);
    if (issues.length > 0 || describe(before) !== expected) throw changed();
    const removed = await write(store, request.scope, before, after, session);
    await appliesOf(db).insertOne({ _id: applyId, ...request.scope, committed: true, removed }, { session });
  }).catch((error: unknown) => {
    throw isDuplicate(error) ? changed() : error;
  });
}

function compare<Stored>(before: Map<string, Stored>, after: Map<string, Stored>) {
  return {
    written: [...after].filter(([key, record]) => before.get(key) !== record).map(([, record]) => record),
    removed: [...before].filter(([key]) => !after.has(key)).map(([, record]) => record),
  };
}

async function write(store: Store, scope: Scope, before: State, after: State, session: ClientSession) {
  const upsert = { session, upsert: true };
  const among = (records: { _id: string }[]) => ({ _id: { $in: records.map(({ _id }) => _id) } });

  const roles = compare(before.roles, after.roles);
  await store.roleDefinitions.deleteMany(among(roles.removed), { session });
  for (const role of roles.written) await store.roleDefinitions.replaceOne({ _id: role._id }, role, upsert);

  const playbooks = compare(before.playbooks, after.playbooks);
  for (const { playbookId } of playbooks.removed)
    await store.playbooks.updateMany({ playbookId }, { $set: { removed: true } }, { session });
  // Playbooks of one title are told apart by their age.
  const start = Date.now() - playbooks.written.length;
  for (const [index, playbook] of playbooks.written.entries())
    await store.playbooks.insertOne({ ...playbook, createdAt: new Date(start + index) }, { session });

  const agents = compare(before.agents, after.agents);
  await store.agents.deleteMany(among(agents.removed), { session });
  for (const agent of agents.written) await store.agents.replaceOne({ _id: agent._id }, agent, upsert);

  const budgets = compare(before.budgets, after.budgets);
  await store.budgets.deleteMany(among(budgets.removed), { session });
  for (const budget of budgets.written) await store.budgets.replaceOne({ _id: budget._id }, budget, upsert);

  const outbox = [
    ...[...agents.written, ...agents.removed].map(agentChanged),
    newEvent('limits_changed', scope),
  ];
  const expiresAt = new Date(Date.now() + EVENT_KEPT_MS);
  await store.events.insertOne({ _id: outbox[0]?.id ?? '', outbox, expiresAt }, { session });
  return agents.removed;
}

/** Says whether an apply was committed, and if so does what follows from it. If not, it never will be. */
export async function settle(
  { db, store, cancelRuns }: Context,
  scope: Scope,
  applyId: string,
): Promise<boolean> {
  const record = await appliesOf(db).findOneAndUpdate(
    { _id: applyId },
    { $setOnInsert: { ...scope, committed: false, removed: [] } },
    { upsert: true, returnDocument: 'after' },
  );
  if (!record?.committed) return false;
  for (const agent of record.removed) {
    await stopInteractive(store, agent);
    if (agent.role === 'steward') await cancelRuns(agent, 'removal');
  }
  await cancelUnwanted(store, scope);
  await appliesOf(db).updateOne({ _id: applyId }, { $set: { removed: [] } });
  await store.relay.flush();
  return true;
}
