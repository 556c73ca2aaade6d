import { NotFoundError } from '@steward/api';
import type { Task } from '@steward/api/task/v1/task';
import { retryWhileUnavailable, type Context } from '../../host';
import type { Capture, Shell, Workspace, Worktree } from '../../workspace';
import { scanUnlessInUse } from './last-scan';
import { scanForDeadCode } from './scan';

const MOST_FILES = 200;
const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|astro|s?css|less)$/;
/** These do nothing by themselves, so they cannot make up for a dead edit. */
const INCIDENTAL = /\.(md|txt)$|^\.steward\//;

/** Flagging leaves a note too, so a task that has none needs no call. */
export async function isFlagged(
  { peers }: Context,
  { id, notes }: Task,
  signal: AbortSignal,
): Promise<boolean> {
  if (notes.length === 0) return false;
  const { entries } = await retryWhileUnavailable(signal, () => peers.tasks.getTaskHistory({ id }));
  return entries.some(({ action }) => action === 'flagged');
}

/** A warning, if the worktree differs from `base` only in files that nothing reaches. `tree` is its state. */
export async function findDeadEdits(
  projectId: string,
  worktree: Worktree,
  shell: Shell,
  base: string,
  tree: string,
): Promise<string | undefined> {
  const { stdout } = await worktree.git(['diff-tree', '-r', '-z', '--name-status', base, tree]);
  const changes = [...stdout.matchAll(/(\w)\0([^\0]+)\0/g)].flatMap(([, status, path = '']) =>
    INCIDENTAL.test(path) ? [] : { status, path },
  );
  // A task that only adds files may be laying the ground for the next one.
  const isSuspect =
    changes.some(({ status }) => status === 'M') &&
    changes.every(({ status, path }) => status !== 'D' && SOURCE.test(path));
  if (!isSuspect || changes.length > MOST_FILES) return undefined;

  const paths = changes.map(({ path }) => path);
  const flags = ['--all', '--no-tools', '--routes', '--changed', ...paths.map((path) => `./${path}`)];
  const report = await scanUnlessInUse(projectId, { worktree, base, tree, paths, signal: shell.signal }, () =>
    scanForDeadCode(shell, flags),
  );
  if (!report) return undefined;
  if ('problem' in report) throw new Error(`the scan for dead files failed. ${report.problem}`);
  const dead = report.findings.filter(
    ({ path, symbol, confidence, state }) =>
      !symbol && confidence !== 'low' && state !== 'wont-fix' && paths.includes(path),
  );
  if (dead.length < changes.length) return undefined;
  const list = dead.slice(0, 10).map(({ path, evidence }) => `- ${path}: ${evidence}`.slice(0, 600));
  return ['This change edits only dead files, so it probably has no effect:', ...list].join('\n');
}

/** As `findDeadEdits`, for all that a session's worktree has over the target. It is advice, so a fault only loses it. */
export async function deadEditsSoFar(
  { runtime }: Context,
  workspace: Workspace,
  shell: Shell,
  target: string,
  state?: Capture,
): Promise<string | undefined> {
  try {
    const { worktree } = workspace;
    const { head, merging, tree } = state ?? (await workspace.capture());
    const tip = merging ?? head;
    const base = tip === target ? target : await worktree.ask(['merge-base', target, tip]);
    return await findDeadEdits(workspace.record.projectId, worktree, shell, base, tree);
  } catch (err) {
    shell.signal?.throwIfAborted();
    runtime.log.warn({ err }, 'a change could not be checked for dead files');
    return undefined;
  }
}

/** Notes the warning on the task, where its reviewer and people see it, and sends it to its worker. */
export async function flagTask(
  { peers }: Context,
  task: Task,
  worker: string | undefined,
  message: string,
  signal: AbortSignal,
): Promise<void> {
  const { id: taskId, projectId: project, fence } = task;
  await retryWhileUnavailable(signal, () => peers.recovery.flagTask({ taskId, message }));
  if (worker === undefined) return;
  await retryWhileUnavailable(signal, () =>
    peers.messages.sendMessage({
      project,
      channel: `@${worker}`,
      content: `${taskId}: ${message}`,
      taskId,
      requestId: `dead-edits/${taskId}/${fence}`,
    }),
  ).catch((error: unknown) => {
    // A submitted branch's author, or a removed worker, has no channel.
    if (!(error instanceof NotFoundError)) throw error;
  });
}
