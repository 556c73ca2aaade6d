import { stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { isRefusal, NotFoundError, present } from '@steward/api';
import type { Project } from '@steward/api/git/v1/project';
import type { RunInput } from '@steward/workflows';
import { messageOf, type Context } from '../../../host';
import { closedWorkspaces, type StoredWorkspace } from '../../../workspace';
import { recordFindings } from '../activity';

const REMOVE = 'save what it holds and remove it';

/** Removes this runner's worktrees of merged tasks and of ended runs, as far as the project wants them removed. */
export async function removeStaleWorktrees(context: Context, run: RunInput): Promise<void> {
  const { peers } = context;
  const project = await context.getProject(run.projectId);
  let merged: Promise<string[]> | undefined;
  const mergedBranches = async () =>
    (await peers.projects.listBranches({ project: project.id })).branches.flatMap((it) =>
      it.merged ? it.name : [],
    );

  for await (const workspace of closedWorkspaces(context, 'kept')) {
    const { record } = workspace;
    const stale = await whyStale(context, project, workspace);
    if (!stale) continue;
    const result: { action: string; commit?: string } = run.dryRun
      ? { action: REMOVE }
      : await save(workspace);
    // The worktree goes last, so that after a crash the next run finds it again, and names its commit.
    await recordFindings(context, run, [{ kind: 'stale_worktree', runner: hostname(), ...stale, ...result }]);
    if (!result.commit) continue;
    if (project.deleteBranch && (await (merged ??= mergedBranches())).includes(record.branch)) {
      await peers.projects
        .deleteBranch({ project: project.id, name: record.branch })
        .catch((error: unknown) => {
          if (!(error instanceof NotFoundError) && !isRefusal(error, 'branch_in_use')) throw error;
        });
    }
    await workspace.remove({ keep: false });
  }
}

async function whyStale({ peers }: Context, project: Project, { record, folder }: StoredWorkspace) {
  const { projectId, kind, taskId } = record;
  const since = (time: Date) => Math.max(0, Date.now() - time.getTime());
  if (projectId !== project.id) return undefined;
  if (kind === 'run')
    return {
      detail: `its run has ended, and ${folder} was still there`,
      ageMs: since((await stat(folder)).mtime),
    };
  if (kind === 'interactive' || !project.removeWorktree) return undefined;
  const { resolution, closedAt } = present((await peers.tasks.getTask({ id: taskId })).task);
  if (resolution !== 'merged') return undefined;
  return {
    taskId,
    detail: `the task has merged, and ${folder} was still there`,
    ageMs: since(present(closedAt)),
  };
}

async function save(workspace: StoredWorkspace): Promise<{ action: string; commit?: string }> {
  try {
    const { commit, problem } = await workspace.saveAll();
    if (problem) throw new Error(`no commit can hold this: ${problem}`);
    return { commit, action: REMOVE };
  } catch (error) {
    return { action: `leave it, as its work cannot be saved: ${messageOf(error)}` };
  }
}
