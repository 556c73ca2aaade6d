import { present } from '@steward/api';
import { runCommand } from '@steward/process';
import { projectStore, remoteOf } from '../../workspace/checkout/stores';
import { folderOf } from '../../workspace/folders';
import { writeRecord, type SessionRecord } from '../../workspace/record';
import { withMirror } from '../../workspace/save';
import { retryWhileUnavailable, type Context } from '../../host';
import { capture, resultOf, snapshotOf } from '../../workspace/worktree/capture';
import { merge, treeOf } from '../../workspace/worktree/commits';
import { describeUnfiltered } from '../../workspace/worktree/filters';
import { readRefs, worktreeIn } from '../../workspace/worktree/worktree';
import type { Desk } from './desk';

const GIT_TIMEOUT_MS = 120_000;

/** Commits what the agent left uncommitted, on its own branch too, so that its next work stands on it. `held` says why it cannot. */
export async function commitAll(
  context: Context,
  desk: Desk,
  record: SessionRecord,
  message: string,
): Promise<{ commit: string; held?: string }> {
  const worktree = worktreeIn(folderOf(context, record), record);
  const { process, secrets, signal } = desk.setting;
  const state = await capture(worktree, { ...record, shell: { ...process, secrets, signal } });
  if (state.unfiltered)
    return {
      commit: await snapshotOf(worktree, state),
      held: describeUnfiltered(worktree, state.unfiltered),
    };
  const commit = await resultOf(worktree, state, message);
  if (commit !== state.head) await asAgent(desk, 'git reset --quiet "$COMMIT"', { COMMIT: commit });
  await startAgainAt(context, record, commit);
  return { commit };
}

/** What the worktree has beyond this commit is the work of its next task. */
function startAgainAt(context: Context, record: SessionRecord, head: string): Promise<void> {
  record.start = { ...record.start, head, merging: undefined };
  return writeRecord(folderOf(context, record), record);
}

/** Shows the agent where the target is now, and moves its branch there if it holds nothing that the target lacks. */
export async function followTarget(context: Context, desk: Desk): Promise<void> {
  const { record, setting } = desk;
  if (!record) return;
  const { projectId, gitPath } = record;
  const { signal } = setting;
  const name = present(
    (await retryWhileUnavailable(signal, () => context.peers.projects.getProject({ project: projectId })))
      .project,
  ).target;
  const { commit: target } = await retryWhileUnavailable(signal, () =>
    context.peers.mirror.resolveTarget({ projectId, target: name }),
  );
  const worktree = worktreeIn(folderOf(context, record), record);
  if ((await readRefs(worktree)).get(`refs/remotes/origin/${name}`) === target) return;
  await withMirror(context, signal, () =>
    projectStore(context, projectId, 'agent').clone.fetch(remoteOf(context, gitPath), [target]),
  );
  const env = { TARGET: name, COMMIT: target };
  await asAgent(
    desk,
    'git update-ref "refs/remotes/origin/$TARGET" "$COMMIT"; git branch --force "$TARGET" "$COMMIT"',
    env,
  );

  const state = await capture(worktree, record);
  if (state.unfiltered || (await snapshotOf(worktree, state)) !== state.head) return;
  const merged = await merge(worktree, state.head, target);
  if (merged.tree !== (await treeOf(worktree, target))) return;
  if (await asAgent(desk, 'git reset --quiet --keep "$COMMIT"', env))
    await startAgainAt(context, record, target);
}

/** The agent's repository obeys hooks and settings of the agent's making, so git runs there as the agent does. */
async function asAgent(
  { setting: { process, secrets, signal } }: Desk,
  command: string,
  env: Record<string, string>,
): Promise<boolean> {
  const result = await runCommand({
    ...process,
    command,
    env: { ...process.env, ...env },
    secrets,
    signal,
    timeoutMs: GIT_TIMEOUT_MS,
  });
  return result.outcome === 'exited' && result.exitCode === 0;
}
