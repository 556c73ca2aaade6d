import type { SessionClaim } from '@steward/api/internal/task/v1/work';
import { projectStore, remoteOf } from '../../workspace/checkout/stores';
import { folderOf } from '../../workspace/folders';
import type { SessionRecord } from '../../workspace/record';
import { pushWork, withMirror } from '../../workspace/save';
import { pause, retryWhileUnavailable, type Context } from '../../host';
import { contains } from '../../workspace/worktree/commits';
import { worktreeIn } from '../../workspace/worktree/worktree';
import type { Desk } from './desk';
import { commitAll } from './worktree';

const RENEW_EVERY_MS = 5000;

/** Renews the claim that an agent makes in its session, until `ended`. */
export async function keepClaims(
  { peers, runtime }: Context,
  sessionId: string,
  ended: AbortSignal,
): Promise<void> {
  while (await pause(RENEW_EVERY_MS, ended)) {
    await peers.work
      .renewSessionClaims({ sessionId })
      .catch((err: unknown) => runtime.log.debug({ err, sessionId }, 'claims could not be renewed'));
  }
}

/** After a turn: gives the worktree's state to a task that the agent completed or gave up. */
export async function settleClaims(
  context: Context,
  desk: Desk,
): Promise<{ held?: string; problem?: string }> {
  const [claim] = await claimsOf(context, desk.setting.session.id);
  if (!claim || claim.state === 'held') return { held: claim?.taskId };
  if (claim.state === 'completed') return { problem: await submit(context, desk, claim) };
  await giveBack(context, desk.record, claim, await desk.save());
  return {};
}

/** Returns a session's task to the pool, with its last snapshot. */
export async function returnClaims(
  context: Context,
  sessionId: string,
  record: SessionRecord | undefined,
  snapshot: string | undefined,
): Promise<void> {
  for (const claim of await claimsOf(context, sessionId)) await giveBack(context, record, claim, snapshot);
}

async function claimsOf({ peers, runtime }: Context, sessionId: string): Promise<SessionClaim[]> {
  return (await retryWhileUnavailable(runtime.stopping, () => peers.work.renewSessionClaims({ sessionId })))
    .claims;
}

/** Returns why it could not, if it could not. */
async function submit(context: Context, desk: Desk, claim: SessionClaim): Promise<string | undefined> {
  const { record } = desk;
  const result = record && (await commitAll(context, desk, record, claim.title));
  if (result && (await offer(context, record, claim, result.commit))) {
    const { held } = result;
    if (held) desk.setting.reporter.write('notice', held);
    await finish(context, claim, held ? 'held' : 'completed', held ?? '');
    return held;
  }
  const why = record
    ? `the worktree lacks the work that the task already had. Claim it again, run \`steward task checkout ${claim.taskId}\`, and go on from there`
    : "Steward takes no work from a folder that is not a session's worktree. Claim it again, and release it with a branch of the origin";
  const problem = `${claim.taskId} was not submitted: ${why}.`;
  desk.setting.reporter.write('notice', problem);
  await finish(context, claim, 'failed', problem);
  return problem;
}

async function giveBack(
  context: Context,
  record: SessionRecord | undefined,
  claim: SessionClaim,
  snapshot: string | undefined,
): Promise<void> {
  if (record && snapshot && snapshot !== record.start.head) await offer(context, record, claim, snapshot);
  await finish(context, claim, 'interrupted', 'Its session ended.');
}

/** Pushes a commit as the claim's work, unless it would replace work that it does not contain. */
async function offer(
  context: Context,
  record: SessionRecord,
  { taskId, fence, commit: earlier }: SessionClaim,
  commit: string,
): Promise<boolean> {
  const { stopping } = context.runtime;
  if (earlier) {
    const { clone } = projectStore(context, record.projectId, 'agent');
    await withMirror(context, stopping, () => clone.fetch(remoteOf(context, record.gitPath), [earlier]));
    if (!(await contains(worktreeIn(folderOf(context, record), record), commit, earlier))) return false;
  }
  await withMirror(context, stopping, () => pushWork(context, { ...record, taskId, fence }, commit));
  return true;
}

async function finish(
  { peers, runtime }: Context,
  { taskId, fence }: SessionClaim,
  outcome: string,
  note: string,
): Promise<void> {
  await retryWhileUnavailable(runtime.stopping, () =>
    peers.work.finishSession({ taskId, fence, outcome, note }),
  );
}
