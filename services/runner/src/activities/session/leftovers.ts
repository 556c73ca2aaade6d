import { LRUCache } from 'lru-cache';
import type { Context } from '../../host';
import { closedWorkspaces, type StoredWorkspace } from '../../workspace';
import { settle } from './lifecycle';
import { LOST } from './results';
import { completeWorkflow } from './workflow';

const RETRY_MS = 15_000;
const LAST_SEQUENCE = 2 ** 31 - 1;

/** Returns what saves, settles and removes the workspaces of sessions that are not running. */
export function leftoverCollector(context: Context) {
  const { peers, runtime } = context;
  const failedLately = new LRUCache<string, true>({ max: 1000, ttl: RETRY_MS });

  async function collect(workspace: StoredWorkspace): Promise<void> {
    const { record } = workspace;
    const { kind, taskId, fence, sessionId } = record;
    // While such a session lives, it may come back to this runner and take the workspace up again.
    if (
      kind !== 'task' &&
      (await peers.registry.listSessions({})).sessions.some(({ id }) => id === sessionId)
    )
      return;
    const saved = await workspace.save();
    const { commit, problem } = saved;
    if (kind === 'task') {
      await settle(context, record, problem ? { outcome: 'held', note: problem } : (record.result ?? LOST));
      await completeWorkflow(context, record);
    } else if (kind === 'interactive') {
      // From now on only the session's record names its work. The registry ignores an earlier generation's.
      await peers.registry.reportSession({ sessionId, generation: fence, sequence: LAST_SEQUENCE, commit });
      await peers.mirror.dropSessionRefs({ projectId: record.projectId, sessionId, commit });
    }
    await workspace.remove(saved);
    runtime.log.info({ sessionId, taskId, fence, commit }, 'saved the work that a session left behind');
  }

  return async (): Promise<void> => {
    for await (const workspace of closedWorkspaces(context, 'unsaved')) {
      const { folder } = workspace;
      if (failedLately.has(folder)) continue;
      await collect(workspace).catch((err: unknown) => {
        failedLately.set(folder, true);
        runtime.log.warn({ err, folder }, 'a worktree stays until its work can be saved');
      });
    }
  };
}
