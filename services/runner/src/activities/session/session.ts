import { isRefusal, present } from '@steward/api';
import type { SessionInput } from '@steward/workflows';
import { graceAfter, messageOf, retryWhileUnavailable, type Context } from '../../host';
import { SandboxError, type Saved, type SessionResult, type Workspace } from '../../workspace';
import { Inbox } from '../agent/inbox';
import { keepClaims, settle, startSession, type StartedSession } from './lifecycle';
import { resultOfFault } from './results';
import { doWork, openTaskWorkspace } from './work';
import { completeWorkflow, freshClaims, keepWorkflowAlive, sessionWorkflowId } from './workflow';

/** Runs a claimed session to its end, whatever that is. Aborting `stop` ends it early. */
export async function runSession(context: Context, input: SessionInput, stop: AbortController) {
  const { peers, runtime } = context;
  const { projectId, sessionId, agent, taskId, fence } = input;
  const ended = new AbortController();
  let started: StartedSession | undefined;
  let workspace: Workspace | undefined;
  let saved: Pick<Saved, 'keep' | 'problem'> | undefined;

  async function work(): Promise<SessionResult> {
    try {
      const claim =
        freshClaims.get(sessionWorkflowId(context.cluster, input)) ??
        (await retryWhileUnavailable(stop.signal, () =>
          peers.work.claimForSession({ projectId, sessionId, agent, taskId }),
        ));
      const inbox = new Inbox(context, sessionId, ended.signal);
      inbox.start(present(claim.task));
      void keepClaims(context, sessionId, claim.leaseMs, ended.signal, (claims) => {
        if (!claims.some((it) => it.taskId === taskId && it.state !== 'ended')) stop.abort();
        void inbox.catchUp(claims);
      });
      started = await startSession(context, input, stop, claim);
      if (started.hasForwarded) await inbox.fetch(taskId);
      const assignment = await openTaskWorkspace(context, input, claim, started);
      workspace = assignment.workspace;
      // A broken setup may be the very thing that a fix task is there to repair, or come from saved work.
      if (workspace.setupProblem && assignment.kind === 'task' && present(claim.task).commit === undefined) {
        saved = { keep: false };
        return { outcome: 'failed', note: workspace.setupProblem };
      }
      return await doWork(context, assignment, inbox);
    } catch (err) {
      if (stop.signal.aborted || isRefusal(err, 'claim_lost', 'session_ended')) {
        const note = runtime.stopping.aborted ? 'The runner was stopped.' : 'The session was stopped.';
        return { outcome: 'interrupted', note };
      }
      if (!(err instanceof SandboxError)) return resultOfFault(context, sessionId, err);
      const obstacle = { sessionId, obstacle: 'missing_program', detail: err.message };
      await retryWhileUnavailable(runtime.stopping, () => peers.registry.reportAccount(obstacle));
      return { outcome: 'postponed', note: err.message };
    }
  }

  async function save(result: SessionResult): Promise<SessionResult> {
    if (!workspace || saved) return result;
    const { folder } = workspace;
    try {
      await workspace.update({ result });
      saved = await workspace.save();
      return saved.problem ? { outcome: 'held', note: saved.problem } : result;
    } catch (err) {
      runtime.log.error({ err, taskId, folder }, "a session's work could not be saved yet");
      const note = `The work could not be saved, and is on its runner's disk in ${folder}: ${messageOf(err)}`;
      return { outcome: runtime.stopping.aborted ? 'interrupted' : 'failed', note };
    }
  }

  void keepWorkflowAlive(context, input, ended.signal, () => stop.abort());
  try {
    const [result] = await Promise.all([save(await work()), started?.reporter.close()]);
    // Settling starts the gate and the next session, which should find the slot free.
    await workspace?.releaseSlot();
    await retryWhileUnavailable(graceAfter(runtime.stopping), () => settle(context, input, result));
    runtime.log.info({ taskId, fence, agent, outcome: result.outcome }, 'a session ended');
    ended.abort();
    await Promise.all([completeWorkflow(context, input), saved && workspace?.remove(saved)]);
  } finally {
    ended.abort();
    await workspace?.release();
  }
}
