import { RefusedError } from '@steward/api';
import type { SessionClaim } from '@steward/api/internal/task/v1/work';
import { requestKey } from '@steward/service';
import type { Store } from '../store';
import type { TaskRecord } from '../tasks/task';
import { STOPPING_MS } from './holding';
import { renewClaimsOf } from './leases';

/** Marks the claim that dispatch made for a session. */
export function dispatchKey(cluster: string, sessionId: string): string | undefined {
  return requestKey({ cluster, tokenId: sessionId }, 'claim', 'session');
}

/** The task that a session's agent asks for, if it holds it already. A worktree holds the work of one task at a time. */
export async function heldAlready(
  store: Store,
  cluster: string,
  sessionId: string,
  id: string | undefined,
): Promise<TaskRecord | undefined> {
  const task = await store.tasks.findOne({
    $or: [{ cluster, 'claim.tokenId': sessionId }, endedBy(cluster, sessionId)],
  });
  if (!task) return undefined;
  if (task.claim && !task.claim.completed && task._id === (id ?? task._id)) return task;
  const wayOut =
    task.claim?.request === dispatchKey(cluster, sessionId)
      ? 'This session is for that task alone.'
      : 'Release it or hand it off, and end your turn, before you claim another.';
  throw new RefusedError(`your worktree holds the work of ${task._id}. ${wayOut}`, {
    reason: 'session_has_task',
  });
}

function endedBy(cluster: string, sessionId: string) {
  return { cluster, notBefore: { $exists: true }, stoppingSession: sessionId };
}

/** Renews a session's claims, and the time that it has to save the work of those that have ended. */
export async function renewSessionClaims(
  store: Store,
  cluster: string,
  sessionId: string,
): Promise<SessionClaim[]> {
  const ended = endedBy(cluster, sessionId);
  await Promise.all([
    renewClaimsOf(store, cluster, [{ tokenId: sessionId }]),
    store.tasks.updateMany(ended, { $max: { notBefore: new Date(Date.now() + STOPPING_MS) } }),
  ]);
  return store.tasks
    .find(
      { $or: [{ cluster, 'claim.tokenId': sessionId }, ended] },
      { projection: { title: 1, fence: 1, commit: 1, claim: 1, 'messages.sequence': 1 } },
    )
    .map(({ _id, title, fence, commit, claim, messages }) => ({
      taskId: _id,
      title,
      fence,
      commit,
      lastMessage: messages?.at(-1)?.sequence ?? 0,
      state: !claim ? 'ended' : claim.completed ? 'completed' : 'held',
    }))
    .toArray();
}
