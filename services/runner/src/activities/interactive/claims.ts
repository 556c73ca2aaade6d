import type { SessionClaim } from '@steward/api/internal/task/v1/work';
import { retryWhileUnavailable, type Context } from '../../host';
import { contains, type StoredWorkspace, type Workspace } from '../../workspace';
import type { AgentContext } from '../agent/context';
import { claimsOf } from '../session/lifecycle';
import { commitAll } from './worktree';

/** After a turn: gives the workspace's state to a task that the agent completed or gave up. */
export async function settleClaims(
  context: Context,
  agent: AgentContext,
  workspace: Workspace | undefined,
): Promise<{ held?: string; problem?: string }> {
  const claims = await claimsOf(context, agent.session.id, context.runtime.stopping);
  await agent.inbox?.catchUp(claims);
  const [claim] = claims;
  if (!claim || claim.state === 'held') return { held: claim?.taskId };
  if (claim.state === 'completed') return { problem: await submit(context, agent, workspace, claim) };
  const commit = (await workspace?.snapshot())?.commit;
  agent.reporter.note({ commit });
  await giveBack(context, workspace, claim, commit);
  return {};
}

/** Returns a task to the pool, with the session's last snapshot. */
export async function giveBack(
  context: Context,
  workspace: StoredWorkspace | undefined,
  claim: SessionClaim,
  snapshot: string | undefined,
): Promise<void> {
  if (workspace && snapshot && snapshot !== workspace.record.start.head)
    await offer(workspace, claim, snapshot);
  await finish(context, claim, 'interrupted', 'Its session ended.');
}

/** Returns why it could not, if it could not. */
async function submit(
  context: Context,
  agent: AgentContext,
  workspace: Workspace | undefined,
  claim: SessionClaim,
) {
  const result = workspace && (await commitAll(agent, workspace, claim.title));
  const isOffered = result && (await offer(workspace, claim, result.commit));
  const why = workspace
    ? `the worktree lacks the work that the task already had. Claim it again, run \`steward task checkout ${claim.taskId}\`, and go on from there`
    : "Steward takes no work from a folder that is not a session's worktree. Claim it again, and release it with a branch of the origin";
  const problem = isOffered ? result.problem : `${claim.taskId} was not submitted: ${why}.`;
  if (problem) agent.reporter.write('notice', problem);
  const outcome = !isOffered ? 'failed' : problem ? 'held' : 'completed';
  const { hasUnread } = await finish(context, claim, outcome, problem ?? '');
  return hasUnread
    ? `${claim.taskId} was not submitted, as a message about it has just come. Claim it again.`
    : problem;
}

/** Pushes a commit as the claim's work, unless it would replace work that it does not contain. */
async function offer(workspace: StoredWorkspace, claim: SessionClaim, commit: string): Promise<boolean> {
  if (claim.commit) {
    await workspace.fetch([claim.commit]);
    if (!(await contains(workspace.worktree, commit, claim.commit))) return false;
  }
  await workspace.push(commit, claim);
  return true;
}

function finish({ peers, runtime }: Context, { taskId, fence }: SessionClaim, outcome: string, note: string) {
  return retryWhileUnavailable(runtime.stopping, () =>
    peers.work.finishSession({ taskId, fence, outcome, note }),
  );
}
