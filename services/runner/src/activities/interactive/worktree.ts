import { runCommand } from '@steward/process';
import { retryWhileUnavailable, type Context } from '../../host';
import {
  describeUnfiltered,
  merge,
  readRefs,
  resultOf,
  snapshotOf,
  succeeded,
  treeOf,
  type Snapshot,
  type Workspace,
} from '../../workspace';
import type { AgentContext } from '../agent/context';

const GIT_TIMEOUT_MS = 120_000;

/** Commits what the agent left uncommitted, on its own branch too, so that its next work stands on it. */
export async function commitAll(
  agent: AgentContext,
  workspace: Workspace,
  message: string,
): Promise<Snapshot> {
  const { worktree } = workspace;
  const state = await workspace.capture({ ...agent.shell, signal: agent.signal });
  if (state.unfiltered)
    return {
      commit: await snapshotOf(worktree, state),
      problem: describeUnfiltered(worktree, state.unfiltered),
    };
  const commit = await resultOf(worktree, state, message);
  if (commit !== state.head) await asAgent(agent, 'git reset --quiet "$COMMIT"', { COMMIT: commit });
  await startAgainAt(workspace, commit);
  return { commit };
}

/** What the worktree has beyond this commit is the work of its next task. */
function startAgainAt(workspace: Workspace, head: string): Promise<void> {
  return workspace.update({ start: { ...workspace.record.start, head, merging: undefined } });
}

/** Shows the agent where the target is now, and moves its branch there if it holds nothing that the target lacks. */
export async function followTarget(
  { peers, getProject }: Context,
  agent: AgentContext,
  workspace: Workspace,
): Promise<void> {
  const { worktree, record } = workspace;
  const { projectId } = record;
  const { name, target } = await retryWhileUnavailable(agent.signal, async () => {
    const { target: name } = await getProject(projectId);
    return { name, target: (await peers.mirror.resolveTarget({ projectId, target: name })).commit };
  });
  if ((await readRefs(worktree)).get(`refs/remotes/origin/${name}`) === target) return;
  await workspace.fetch([target], agent.signal);
  const env = { TARGET: name, COMMIT: target };
  await asAgent(
    agent,
    'git update-ref "refs/remotes/origin/$TARGET" "$COMMIT"; git branch --force "$TARGET" "$COMMIT"',
    env,
  );

  const state = await workspace.capture();
  if (state.unfiltered || (await snapshotOf(worktree, state)) !== state.head) return;
  const merged = await merge(worktree, state.head, target);
  if (merged.tree !== (await treeOf(worktree, target))) return;
  if (await asAgent(agent, 'git reset --quiet --keep "$COMMIT"', env)) await startAgainAt(workspace, target);
}

/** The agent's repository obeys hooks and settings of the agent's making, so git runs there as the agent does. */
async function asAgent({ shell, signal }: AgentContext, command: string, env: Record<string, string>) {
  const options = { ...shell, command, env: { ...shell.env, ...env }, signal, timeoutMs: GIT_TIMEOUT_MS };
  return succeeded(await runCommand(options));
}
