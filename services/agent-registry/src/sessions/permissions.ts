import { present, RefusedError } from '@steward/api';
import type { PermissionRequest } from '@steward/api/agent_registry/v1/session';
import type { AskPermissionRequest } from '@steward/api/internal/agent_registry/v1/session';
import { whenChanged, type Caller } from '@steward/service';
import { withId } from '../calls';
import type { Context } from '../context';
import { getById } from '../queries';
import type { Scope } from '../scope';
import type { Store } from '../store';
import { tellPeople } from './inbox';

const WAIT_MS = 10_000;

export async function askPermission(
  context: Context,
  cluster: string,
  { id, sessionId, kind, description, withdraw }: AskPermissionRequest,
  signal: AbortSignal,
): Promise<PermissionRequest | undefined> {
  const { store } = context;
  const session = await getById(store.sessions, 'session', cluster, sessionId);
  const { projectId, agent, taskId } = session;
  const expiresAt = new Date(Date.now() + session.permissionTimeoutMs);
  const record = { cluster, projectId, sessionId, agent, taskId, kind, description, expiresAt };
  await store.questions.updateOne(
    { _id: id },
    { $setOnInsert: { ...record, status: 'pending', createdAt: new Date() } },
    { upsert: true },
  );
  if (!withdraw) {
    const content = `${agent} asks for permission (${kind}): ${description}\nAnswer with "steward permission allow ${id}" or "steward permission deny ${id}".`;
    await tellPeople(context, session, { kind: 'permission_request', key: id, content, permissionId: id });
  }

  const until = Date.now() + WAIT_MS;
  for await (const _ of whenChanged(store.activity, signal)) {
    const question = present(await store.questions.findOne({ _id: id }));
    if (question.status !== 'pending' || Date.now() > until) return withId(question);
    // One write decides between an answer and the deadline.
    if (withdraw || question.expiresAt <= new Date())
      await store.questions.updateOne({ _id: id, status: 'pending' }, { $set: { status: 'expired' } });
  }
  return undefined;
}

export async function pendingRequests(store: Store, scope: Scope): Promise<PermissionRequest[]> {
  const sessions = await store.sessions.distinct('_id', { ...scope, running: true });
  return store.questions
    .find({ ...scope, ...open(), sessionId: { $in: sessions } })
    .sort({ expiresAt: 1 })
    .map(withId)
    .toArray();
}

export async function answerRequest(store: Store, { cluster, name }: Caller, id: string, allow: boolean) {
  const status = allow ? 'allowed' : 'denied';
  await store.questions.updateOne({ cluster, _id: id, ...open() }, { $set: { status, answeredBy: name } });
  store.activity.emit('write');
  const question = await getById(store.questions, 'permission request', cluster, id);
  if (question.status === status) return withId(question);
  const fate = question.answeredBy
    ? `${question.answeredBy} has ${question.status} it`
    : 'it has expired, and counts as denied';
  throw new RefusedError(`${id} waits for no answer: ${fate}`, { reason: 'not_pending' });
}

function open() {
  return { status: 'pending', expiresAt: { $gt: new Date() } };
}
