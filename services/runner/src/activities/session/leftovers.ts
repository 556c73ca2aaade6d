import { NotFoundError } from '@steward/api';
import { LRUCache } from 'lru-cache';
import { escalate, type Context } from '../../host';
import { closedWorkspaces, type StoredWorkspace } from '../../workspace';
import { giveBack } from '../interactive/claims';
import { claimsOf, settle } from './lifecycle';
import { LOST } from './results';
import { completeWorkflow } from './workflow';

const RETRY_MS = 15_000;
const LAST_SEQUENCE = 2 ** 31 - 1;

/** Returns what saves, settles and removes the workspaces of sessions that are not running. */
export function leftoverCollector(context: Context) {
  const { peers, runtime } = context;
  const failedLately = new LRUCache<string, true>({ max: 1000, ttl: RETRY_MS });

  /** Gives an ended interactive session's work another name than its ref, which then goes. */
  async function handOver(workspace: StoredWorkspace, commit: string): Promise<void> {
    const { projectId, sessionId, agent, fence: generation, start } = workspace.record;
    const { outdated } = await peers.registry.reportSession({
      sessionId,
      generation,
      sequence: LAST_SEQUENCE,
      commit,
    });
    if (!outdated) {
      for (const claim of await claimsOf(context, sessionId, runtime.stopping))
        await giveBack(context, workspace, claim, commit);
    } else if (commit !== start.head) {
      const content = `A session of ${agent} went on without a worktree whose runner was lost. That has now been saved, and may hold edits that the session lacks. Get it with \`steward session checkout ${sessionId} --commit ${commit}\`.`;
      await escalate(context, { projectId, key: `leftover/${sessionId}/${generation}`, content });
    }
    await peers.mirror.dropSessionRefs({ projectId, sessionId, commit });
  }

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
      // A restored registry may not know the session.
      await handOver(workspace, commit).catch((error: unknown) => {
        if (!(error instanceof NotFoundError)) throw error;
      });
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
