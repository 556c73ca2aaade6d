import { isRefusal, present } from '@steward/api';
import type { AttendedInput } from '@steward/workflows';
import { createReporter } from '../agent/reporter';
import { folderOf, hold } from '../../workspace/folders';
import type { Ending } from '../../workspace/record';
import { messageOf, pause, reportError, retryWhileUnavailable, withSlot, type Context } from '../../host';
import { keepClaims, returnClaims } from './claims';
import { attend, type Parting } from './dialogue';
import { openDesk, type Desk } from './desk';

const MOST_CRASHES = 3;
const HOLD_POLL_MS = 2000;

/** Runs a session that a person started until it ends, passes to another runner, or this one stops. */
export async function runAttended(context: Context, input: AttendedInput): Promise<void> {
  const { peers, runtime } = context;
  const { sessionId, projectId } = input;
  const folder = await hold(folderOf(context, { folder: sessionId }));
  try {
    for (let crashes = 0; !runtime.stopping.aborted;) {
      const parting = await runGeneration(context, input);
      if (!parting) return;
      crashes = parting.answered ? 0 : crashes;
      if (parting.retry === 'account' || (parting.retry === 'crash' && ++crashes < MOST_CRASHES)) continue;
      const { outcome, note } = parting.ending;
      // If this fails, the claim runs out by itself.
      await parting
        .handBack()
        .catch((err: unknown) =>
          runtime.log.error({ err, sessionId }, "a session's task was not handed back"),
        );
      await retryWhileUnavailable(runtime.stopping, () =>
        peers.registry.endSession({ sessionId, outcome, note }),
      );
      if (outcome === 'failed')
        await reportError(context, { projectId, source: 'agent', message: note, key: sessionId });
      return;
    }
  } finally {
    folder.release();
  }
}

/** One run of the agent's program. Undefined if the session is no longer this runner's to end. */
async function runGeneration(
  context: Context,
  input: AttendedInput,
): Promise<(Parting & { handBack: () => Promise<void> }) | undefined> {
  const { peers, runtime, machine } = context;
  const { sessionId, projectId } = input;
  const started = await retryWhileUnavailable(runtime.stopping, () =>
    peers.registry.startSession({ sessionId }),
  ).catch((error: unknown) => {
    if (!isRefusal(error, 'session_ended')) throw error;
  });
  if (!started) return undefined;
  const session = present(started.session);
  const settings = await retryWhileUnavailable(runtime.stopping, () =>
    peers.mirror.getRunSettings({ projectId, purpose: 'agent' }),
  );
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, runtime.stopping]);
  const secrets = [...settings.masked, started.token];
  const reporter = createReporter(context, session, secrets, (order) => stop.abort(order));
  if (session.stopRequested) stop.abort('stop');
  const stopped: Ending = { outcome: 'interrupted', note: 'It was stopped.' };
  const left = new AbortController();
  void keepClaims(context, sessionId, left.signal);
  let desk: Desk | undefined;

  try {
    let parting = await withSlot(machine, async (slot) => {
      desk = await openDesk(context, { started, settings, slot, secrets, reporter, signal });
      return attend(context, desk, started.resume);
    }).catch((err: unknown): Parting => {
      if (signal.aborted) return { ending: stopped };
      runtime.log.error({ err, sessionId }, 'a session could not be run');
      return {
        ending: { outcome: 'failed', note: `The runner could not run the session: ${messageOf(err)}` },
      };
    });
    const snapshot = await desk?.save().catch((err: unknown) => {
      runtime.log.error({ err, sessionId }, "a session's work could not be saved yet");
      reporter.write('notice', `The work could not be saved, and stays on its runner: ${messageOf(err)}`);
      return undefined;
    });
    if (parting.retry === 'account') await waitForAccount(context, input, signal);
    if (stop.signal.reason === 'stop') parting = { ending: stopped };
    else if (signal.aborted) return undefined;
    return { ...parting, handBack: () => returnClaims(context, sessionId, desk?.record, snapshot) };
  } finally {
    left.abort();
    await reporter.close();
  }
}

async function waitForAccount(
  { peers }: Context,
  { projectId, agent }: AttendedInput,
  signal: AbortSignal,
): Promise<void> {
  const isFree = () =>
    peers.agents.getAgent({ project: projectId, agent }).then(
      (found) => !found.agent?.hold,
      () => false,
    );
  while (!(await isFree()) && (await pause(HOLD_POLL_MS, signal)));
}
