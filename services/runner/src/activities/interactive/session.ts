import { mkdtemp, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { isRefusal, present } from '@steward/api';
import type { InteractiveInput } from '@steward/workflows';
import { messageOf, pause, retryWhileUnavailable, withSlot, type Context } from '../../host';
import {
  openWorkspace,
  projectStore,
  sandboxIn,
  shellIn,
  withDirectory,
  withGateway,
  type Workspace,
} from '../../workspace';
import { agentContext } from '../agent/context';
import { Inbox } from '../agent/inbox';
import { claimsOf, endSession, keepClaims, startSession, type StartedSession } from '../session/lifecycle';
import { resultOfFault } from '../session/results';
import { giveBack } from './claims';
import { converse, type ConversationResult } from './conversation';

const MOST_CRASHES = 3;
const HOLD_POLL_MS = 2000;
/** The agent makes its claims itself, and this is how long they are taken to last. */
const LEASE_MS = 25_000;
const STOPPED: ConversationResult = { outcome: 'interrupted', note: 'It was stopped.' };

/**
 * Runs a session that a person started until it ends, passes to another runner, or this one stops. Each start of the
 * agent's program is a generation. `stop` is aborted with the reason `stop` to end the session.
 */
export async function runInteractiveSession(
  context: Context,
  input: InteractiveInput,
  stop: AbortController,
) {
  const { peers, runtime, machine } = context;
  const { sessionId, projectId, agent } = input;
  let workspace: Workspace | undefined;

  async function work(started: StartedSession, inbox: Inbox): Promise<ConversationResult> {
    const { session, settings, token, resume, signal } = started;
    const { workingDirectory, generation: fence, commit, role } = session;
    const { prompt } = await retryWhileUnavailable(signal, () =>
      peers.roles.buildAgentPrompt({ project: projectId, agent }),
    );
    const parts = { ...started, prompt: present(prompt), inbox };
    if (!workingDirectory) {
      const names = { branch: `agent/${agent}/${sessionId}`, folder: sessionId, taskId: sessionId, fence };
      // A director reads the code and runs none of it.
      const options = { ...started, skipSetup: role === 'director' };
      workspace = await openWorkspace(context, { ...input, ...names, kind: 'interactive', commit }, options);
      return converse(context, agentContext(context, workspace, parts), resume, workspace);
    }
    const cwd = await realpath(workingDirectory).catch((cause: unknown) => {
      throw new Error(`its runner has no folder ${workingDirectory}`, { cause });
    });
    return withSlot(machine, async (slot) => {
      const caches = projectStore(context, input.projectId, 'agent').lendCaches(slot);
      const common = withGateway(
        context,
        await sandboxIn(machine, settings, join(slot.TMPDIR, 'home'), caches),
      );
      const TMPDIR = await mkdtemp(join(slot.TMPDIR, 't'));
      const sandbox = common && withDirectory(common, cwd, [TMPDIR]);
      const shell = { ...shellIn(machine, cwd, settings, { ...slot, TMPDIR }, token), sandbox };
      return converse(context, agentContext(context, { shell }, parts), resume);
    });
  }

  async function snapshot({ reporter }: StartedSession): Promise<string | undefined> {
    try {
      const commit = (await workspace?.snapshot())?.commit;
      reporter.note({ commit });
      return commit;
    } catch (err) {
      runtime.log.error({ err, sessionId }, "a session's work could not be saved yet");
      reporter.write('notice', `The work could not be saved, and stays on its runner: ${messageOf(err)}`);
      return undefined;
    } finally {
      await reporter.flush();
    }
  }

  async function end(result: ConversationResult, commit: string | undefined): Promise<void> {
    try {
      for (const claim of await claimsOf(context, sessionId, runtime.stopping))
        await giveBack(context, workspace, claim, commit);
    } catch (err) {
      // The claim runs out by itself.
      runtime.log.error({ err, sessionId }, "a session's task was not handed back");
    }
    await retryWhileUnavailable(runtime.stopping, () => endSession(context, input, result));
  }

  for (let crashes = 0; !runtime.stopping.aborted && stop.signal.reason !== 'lost';) {
    const started = await startSession(context, input, stop).catch((error: unknown) => {
      if (!isRefusal(error, 'session_ended')) throw error;
    });
    if (!started) return;
    const { signal } = started;
    const left = new AbortController();
    const inbox = new Inbox(context, sessionId, left.signal, true);
    void keepClaims(context, sessionId, LEASE_MS, left.signal, (claims) => void inbox.catchUp(claims));
    try {
      const result = await work(started, inbox).catch((err: unknown): ConversationResult =>
        signal.aborted ? STOPPED : resultOfFault(context, sessionId, err),
      );
      const commit = await snapshot(started);
      if (result.retry === 'account') await waitForAccount(context, input, signal);
      const isStopped = stop.signal.reason === 'stop';
      // The session is no longer this runner's to end.
      if (signal.aborted && !isStopped) return;
      if (result.answered) crashes = 0;
      const goesOn = result.retry === 'account' || (result.retry === 'crash' && ++crashes < MOST_CRASHES);
      if (goesOn && !isStopped) continue;
      await end(isStopped ? STOPPED : result, commit);
      return;
    } finally {
      left.abort();
      await Promise.all([started.reporter.close(), workspace?.release()]);
      workspace = undefined;
    }
  }
}

async function waitForAccount(
  { peers }: Context,
  { projectId, agent }: InteractiveInput,
  signal: AbortSignal,
) {
  const isFree = () =>
    peers.agents.getAgent({ project: projectId, agent }).then(
      (found) => !found.agent?.hold,
      () => false,
    );
  while (!(await isFree()) && (await pause(HOLD_POLL_MS, signal)));
}
