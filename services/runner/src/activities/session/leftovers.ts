import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { listFolder, removeTree, type Context } from '../../host';
import { sessionsFolder, tryHold } from '../../workspace/folders';
import { isKept, readRecord, retire } from '../../workspace/record';
import { saveWork } from '../../workspace/save';
import { LOST, settle } from './settle';
import { completeWorkflow } from './workflow';

const RETRY_MS = 15_000;

/** Returns what saves, settles and removes the worktrees of sessions that are not running. */
export function leftoverCollector(context: Context) {
  const { peers, runtime } = context;
  const failedLately = new LRUCache<string, true>({ max: 1000, ttl: RETRY_MS });

  async function collect(folder: string): Promise<void> {
    const record = await readRecord(folder);
    if (!record) return removeTree(folder);
    const { taskId, fence, sessionId } = record;
    if (record.attended) {
      // While the session lives, it may come back to this runner and take the worktree up again.
      const { sessions } = await peers.registry.listSessions({});
      if (!sessions.some(({ id }) => id === sessionId)) await retire(folder, await saveWork(context, record));
      return;
    }
    const saved = await saveWork(context, record);
    await settle(context, record, saved.held ?? record.ending ?? LOST);
    await Promise.all([completeWorkflow(context, record), retire(folder, saved)]);
    runtime.log.info({ taskId, fence }, 'saved the work that a session left behind');
  }

  return async (): Promise<void> => {
    const root = sessionsFolder(context);
    const folders = (await listFolder(root)).map((name) => join(root, name));
    for (const folder of folders) {
      const held = !failedLately.has(folder) && !isKept(folder) && tryHold(folder);
      if (!held) continue;
      await collect(folder).catch((err: unknown) => {
        failedLately.set(folder, true);
        runtime.log.warn({ err, folder }, 'a worktree stays until its work can be saved');
      });
      held.release();
    }
  };
}
