import { isDeepStrictEqual } from 'node:util';
import { RefusedError } from '@steward/api';
import type { Bookmark } from '@steward/api/internal/agent_registry/v1/session';
import type { Task } from '@steward/api/task/v1/task';
import { newEvent } from '@steward/service';
import type { AgentRecord } from '../agents/agent';
import { pauseIds } from '../limits/accounts';
import { readLimits } from '../limits/admission';
import type { Store } from '../store';
import { runningFor, type SessionRecord } from './session';

export interface Started {
  session: SessionRecord;
  resume?: Bookmark;
  sentBack?: boolean;
  afterFailure?: boolean;
}

export async function startTaskSession(
  store: Store,
  cluster: string,
  id: string,
  taskId: string,
  { fixes: rootId, continues }: Pick<Task, 'fixes' | 'continues'> = {},
): Promise<Started> {
  const session = await store.sessions.findOneAndUpdate(
    { cluster, _id: id, running: true },
    { $set: { taskId, rootId, generation: 1 } },
    { returnDocument: 'after' },
  );
  if (!session) throw ended(id);
  if (session.program.provider === 'command') return { session };
  const own = await lastSession(store, session, taskId);
  const sentBack = !own && continues !== undefined;
  const last = sentBack ? await lastSession(store, session, continues) : own;
  const goesOn = sentBack || ['interrupted', 'postponed'].includes(last?.outcome ?? 'interrupted');
  // A review is of one commit, which may have changed since.
  const resumable =
    goesOn && session.kind === 'task' && last?.agent === session.agent && sameAccount(last, session);
  return {
    session,
    resume: resumable ? last.bookmark : undefined,
    sentBack,
    afterFailure: own?.outcome === 'failed',
  };
}

/** The last other session of the same kind that has worked on a task. */
async function lastSession(store: Store, { _id, projectId, kind }: SessionRecord, taskId: string) {
  const earlier = await store.sessions
    .find({ projectId, taskId, kind, _id: { $ne: _id } }, { sort: { rank: 1 }, limit: 20 })
    .toArray();
  // Sessions that were put off before their program opened say nothing of the work.
  return earlier.find(({ bookmark, outcome }) => bookmark ?? outcome !== 'postponed');
}

/** Passes a session that a person started to the calling runner, with the account that is free now. */
export async function takeOverSession(store: Store, cluster: string, id: string): Promise<Started> {
  const before = await store.sessions.findOne({ cluster, _id: id, running: true });
  if (!before) throw ended(id);
  const scope = { cluster, projectId: before.projectId };
  const agent = await store.agents.findOne({ ...scope, name: before.agent });
  const admit = await readLimits(store, scope);
  const free =
    agent?.provider === before.program.provider ? admit({ ...agent, stopped: false }).program : undefined;
  const session = await store.sessions.findOneAndUpdate(
    { _id: id, running: true },
    { $set: { sequence: 0, program: free ?? before.program }, $inc: { generation: 1 } },
    { returnDocument: 'after' },
  );
  if (!session) throw ended(id);
  return { session, resume: session.bookmark };
}

export async function endSession(
  store: Store,
  cluster: string,
  id: string,
  ending: Pick<SessionRecord, 'outcome' | 'note'>,
): Promise<void> {
  const filter = { cluster, _id: id, running: true };
  const session = await store.sessions.findOne(filter);
  if (!session) return;
  const { agent, pool } = session;
  await store.sessions.updateOne(filter, {
    $set: { running: false, endedAt: new Date(), ...ending },
    $push: { outbox: newEvent('session_ended', session, { sessionId: id, agent, ...(pool && { pool }) }) },
  });
  store.activity.emit('write');
  await store.relay.flush();
}

/** Asks an agent's sessions to save their work and end. Returns them. */
export async function stopSessions(store: Store, agent: AgentRecord): Promise<SessionRecord[]> {
  const its = runningFor(agent);
  const sessions = await store.sessions.find(its).toArray();
  await store.sessions.updateMany(
    { ...its, stopRequested: { $ne: true } },
    {
      $set: { stopRequested: true },
      $push: { outbox: newEvent('stop_requested', agent, { agent: agent.name }) },
    },
  );
  store.relay.wake();
  return sessions;
}

function sameAccount(a: SessionRecord, b: SessionRecord): boolean {
  return isDeepStrictEqual(pauseIds(a, a.program), pauseIds(b, b.program));
}

function ended(id: string): RefusedError {
  return new RefusedError(`the session ${id} has ended`, { reason: 'session_ended' });
}
