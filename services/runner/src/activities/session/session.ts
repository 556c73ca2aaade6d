import { isRefusal, present } from '@steward/api';
import type { SessionInput } from '@steward/workflows';
import { createReporter, type Reporter } from '../agent/reporter';
import { graceAfter, messageOf, pause, removeTree, retryWhileUnavailable, type Context } from '../../host';
import { SandboxError } from '../../workspace/sandbox';
import { holdEmptyFolder, type HeldFolder } from '../../workspace/folders';
import { retire, writeRecord, type Ending, type SessionRecord } from '../../workspace/record';
import { saveWork, withMirror, type Saved } from '../../workspace/save';
import { settle } from './settle';
import { doWork } from './work';
import { completeWorkflow, keepWorkflowAlive } from './workflow';

const LONGEST_RENEWAL_MS = 10_000;

/** Runs a claimed session to its end, whatever that is. Aborting `stop` ends it early. */
export async function runSession(context: Context, input: SessionInput, stop: AbortController) {
  const { peers, runtime } = context;
  const { projectId, sessionId, agent, taskId, fence } = input;
  const ended = new AbortController();
  const lastChance = graceAfter(runtime.stopping);
  let folder: HeldFolder | undefined;
  let reporter: Reporter | undefined;
  let record: SessionRecord | undefined;
  let saved: Saved | undefined;

  async function work(): Promise<Ending> {
    try {
      const claim = await retryWhileUnavailable(stop.signal, () =>
        peers.work.claimForSession({ projectId, sessionId, agent, taskId }),
      );
      void keepClaim(context, input, claim.leaseMs, ended.signal, stop);
      const [started, settings] = await retryWhileUnavailable(stop.signal, () =>
        Promise.all([
          peers.registry.startSession({ sessionId, taskId }),
          peers.mirror.getRunSettings({ projectId, purpose: 'agent' }),
        ]),
      );
      const session = present(started.session);
      if (session.stopRequested) stop.abort();
      reporter = createReporter(context, session, [...settings.masked, started.token], () => stop.abort());
      const { path } = (folder = await holdEmptyFolder(
        context,
        `${taskId}-${fence}`,
        started.resume?.folder,
      ));
      const onBegin = (begun: SessionRecord) => writeRecord(path, (record = begun));
      return await doWork(context, {
        input,
        claim,
        started,
        settings,
        folder: path,
        reporter,
        signal: stop.signal,
        onBegin,
      });
    } catch (err) {
      if (stop.signal.aborted || isRefusal(err, 'claim_lost', 'session_ended')) {
        const note = runtime.stopping.aborted ? 'The runner was stopped.' : 'The session was stopped.';
        return { outcome: 'interrupted', note };
      }
      if (err instanceof SandboxError) {
        const obstacle = { sessionId, obstacle: 'missing_program', detail: err.message };
        await retryWhileUnavailable(runtime.stopping, () => peers.registry.reportAccount(obstacle));
        return { outcome: 'postponed', note: err.message };
      }
      runtime.log.error({ err, taskId }, 'a session could not be run');
      return { outcome: 'failed', note: `The runner could not run the session: ${messageOf(err)}` };
    }
  }

  async function save(folder: string, begun: SessionRecord, ending: Ending): Promise<Ending> {
    try {
      await writeRecord(folder, { ...begun, ending });
      saved = await withMirror(context, lastChance, () => saveWork(context, { ...begun, ending }));
      return saved.held ?? ending;
    } catch (err) {
      runtime.log.error({ err, taskId, folder }, "a session's work could not be saved yet");
      const note = `The work could not be saved, and is on its runner's disk in ${folder}: ${messageOf(err)}`;
      return { outcome: runtime.stopping.aborted ? 'interrupted' : 'failed', note };
    }
  }

  void keepWorkflowAlive(context, input, ended.signal, () => stop.abort());
  try {
    const worked = await work();
    const [ending] = await Promise.all([
      folder && record ? save(folder.path, record, worked) : worked,
      reporter?.close(),
    ]);
    await retryWhileUnavailable(lastChance, () => settle(context, input, ending));
    runtime.log.info({ taskId, fence, agent, outcome: ending.outcome }, 'a session ended');
    ended.abort();
    await Promise.all([
      completeWorkflow(context, input),
      folder && (record ? saved && retire(folder.path, saved) : removeTree(folder.path)),
    ]);
  } finally {
    ended.abort();
    folder?.release();
  }
}

async function keepClaim(
  { peers, runtime }: Context,
  { taskId, fence }: SessionInput,
  leaseMs: number,
  ended: AbortSignal,
  stop: AbortController,
): Promise<void> {
  const intervalMs = Math.min(leaseMs / 5, LONGEST_RENEWAL_MS);
  do {
    try {
      await retryWhileUnavailable(ended, () =>
        peers.tasks.renewClaim({ id: taskId, fence }, { timeoutMs: LONGEST_RENEWAL_MS }),
      );
    } catch (err) {
      if (isRefusal(err, 'claim_lost')) stop.abort();
      else runtime.log.warn({ err, taskId }, 'a claim could not be renewed');
    }
  } while (await pause(intervalMs, ended));
}
