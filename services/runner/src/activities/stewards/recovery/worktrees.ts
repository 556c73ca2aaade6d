import { stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { isRefusal, NotFoundError, present } from '@steward/api';
import type { Project } from '@steward/api/git/v1/project';
import type { RunInput } from '@steward/workflows';
import { listFolder, messageOf, type Context } from '../../../host';
import { sessionsFolder, tryHold } from '../../../workspace/folders';
import { readKeptRecord, removeKept, type SessionRecord } from '../../../workspace/record';
import { pushWork } from '../../../workspace/save';
import { capture, uncapturedWork, wholeSnapshotOf } from '../../../workspace/worktree/capture';
import { worktreeIn } from '../../../workspace/worktree/worktree';

const REMOVE = 'save what it holds and remove it';

/** Removes this runner's worktrees of merged tasks and of ended runs, as far as the project wants them removed. */
export async function removeStaleWorktrees(context: Context, turn: RunInput): Promise<void> {
  const { peers } = context;
  const project = present((await peers.projects.getProject({ project: turn.projectId })).project);
  const root = sessionsFolder(context);
  let merged: Promise<string[]> | undefined;
  const mergedBranches = async () =>
    (await peers.projects.listBranches({ project: project.id })).branches.flatMap((it) =>
      it.merged ? it.name : [],
    );

  for (const name of await listFolder(root)) {
    const held = tryHold(join(root, name));
    if (!held) continue;
    try {
      const record = await readKeptRecord(held.path);
      const stale = record && (await whyStale(context, project, record, held.path));
      if (!record || !stale) continue;
      const result: { action: string; commit?: string } = turn.dryRun
        ? { action: REMOVE }
        : await save(context, turn, held.path, record);
      // The worktree goes last, so that after a crash the next run finds it again, and names its commit.
      await peers.runState.recordFindings({
        turn,
        findings: [{ kind: 'stale_worktree', runner: hostname(), ...stale, ...result }],
      });
      if (!result.commit) continue;
      if (project.deleteBranch && (await (merged ??= mergedBranches())).includes(record.branch)) {
        await peers.projects
          .deleteBranch({ project: project.id, name: record.branch })
          .catch((error: unknown) => {
            if (!(error instanceof NotFoundError) && !isRefusal(error, 'branch_in_use')) throw error;
          });
      }
      await removeKept(held.path);
    } finally {
      held.release();
    }
  }
}

async function whyStale({ peers }: Context, project: Project, record: SessionRecord, folder: string) {
  const { projectId, attended, taskId } = record;
  const since = (time: Date) => Math.max(0, Date.now() - time.getTime());
  if (projectId !== project.id) return undefined;
  if (record.folder.startsWith('run-'))
    return {
      detail: `its run has ended, and ${folder} was still there`,
      ageMs: since((await stat(folder)).mtime),
    };
  if (attended || !project.removeWorktree) return undefined;
  const { resolution, closedAt } = present((await peers.tasks.getTask({ id: taskId })).task);
  if (resolution !== 'merged') return undefined;
  return {
    taskId,
    detail: `the task has merged, and ${folder} was still there`,
    ageMs: since(present(closedAt)),
  };
}

async function save(
  context: Context,
  { runId, number }: RunInput,
  folder: string,
  record: SessionRecord,
): Promise<{ action: string; commit?: string }> {
  const worktree = worktreeIn(folder, record);
  try {
    const state = await capture(worktree, record);
    const nested = await uncapturedWork(worktree);
    if (nested.length > 0) throw new Error(`no commit can hold this: ${nested.join(', ')}`);
    const commit = await wholeSnapshotOf(worktree, state);
    await pushWork(context, { ...record, taskId: `${runId}-${number}-${commit.slice(0, 12)}` }, commit);
    return { commit, action: REMOVE };
  } catch (error) {
    return { action: `leave it, as its work cannot be saved: ${messageOf(error)}` };
  }
}
