import type { FinishGateRequest } from '@steward/api/internal/task/v1/gate';
import { describeRefusal, usefulPart } from '@steward/process';
import { Context as Activity } from '@temporalio/activity';
import { messageOf, retryWhileUnavailable, tries, type Context } from '../../host';
import { freshGates } from './fresh';
import { streamLog } from './log';
import { probe } from './probe';
import { isGenuine, type SignedGate } from './signature';
import { testCandidate } from './test';

const EXCERPT_BYTES = 12 * 1024;

type Verdict = Partial<Omit<FinishGateRequest, 'gateId'>>;

/**
 * Runs a gate as the current activity, and reports its verdict. `unwanted` is aborted when nobody needs that any more.
 * Throws, so that it is tried again, if there is no verdict through our fault.
 */
export async function runGate(context: Context, input: SignedGate, unwanted: AbortController): Promise<void> {
  const { gates, mirror } = context.peers;
  const { gateId, projectId } = input;
  const activity = Activity.current();
  // This runner must leave the gate to another attempt.
  const interruption = new AbortController();
  activity.cancellationSignal.addEventListener('abort', () => {
    const cause: unknown = activity.cancellationSignal.reason;
    (activity.cancellationDetails?.cancelRequested ? unwanted : interruption).abort(cause);
  });
  const interrupted = interruption.signal;
  const signal = AbortSignal.any([unwanted.signal, interrupted]);

  async function append(sequence: number, text: string): Promise<void> {
    // The next attempt may have begun its own log.
    interrupted.throwIfAborted();
    const { wanted } = await gates.appendGateLog({ gateId, sequence, text });
    if (!wanted) unwanted.abort();
  }

  async function reachVerdict(): Promise<Verdict> {
    const isFresh = freshGates.has(gateId) && activity.info.attempt === 1;
    freshGates.delete(gateId);
    const asked = mirror.getRunSettings({ projectId, purpose: 'gate', untrusted: input.untrusted });
    // A failure is thrown below, once there is a log to tell of it.
    await Promise.all([asked.catch(() => undefined), isFresh || append(0, '')]);
    const log = streamLog(append);
    try {
      const settings = await asked;
      if (settings.gateDigest !== input.gateDigest) return { status: 'cancelled' };
      if (settings.forgeGate) {
        log.write("Nothing is run here. The forge's required checks are the gate, on the pull request.\n");
        return { status: 'passed' };
      }
      if (settings.untrusted)
        log.write("This holds a fork's change, so it runs in a sandbox and gets no secrets.\n");
      signal.throwIfAborted();
      const job = { ...input, tries: tries(), settings, signal, isTrial: false, onOutput: log.write };
      if (input.probeOf) {
        const { failure, output = '', evidence } = (await probe(context, job, input.probeOf)) ?? {};
        return {
          status: failure ? 'failed' : 'passed',
          failure,
          excerpt: usefulPart(output, EXCERPT_BYTES),
          evidence,
        };
      }
      const { setup, gate, evidence } = await testCandidate(context, job);
      const { failure, output } = gate ?? setup;
      // A setup may pass without what it could not download, and the tests then fail for the lack of it.
      const refusedHosts = [...new Set([setup, gate].flatMap((step) => step?.refusedHosts ?? []))];
      if (failure === undefined) return { status: 'passed', refusedHosts };
      const refusal = refusedHosts.length > 0 ? `. ${describeRefusal(refusedHosts)}` : '';
      const excerpt = usefulPart(output, EXCERPT_BYTES);
      return { status: 'failed', failure: failure + refusal, excerpt, refusedHosts, evidence };
    } catch (error) {
      if (unwanted.signal.aborted) return { status: 'cancelled' };
      log.write(`\nThe runner could not run this gate and will try again: ${messageOf(error)}\n`);
      throw error;
    } finally {
      await retryWhileUnavailable(signal, () => log.close()).catch((err: unknown) => {
        if (!signal.aborted) context.runtime.log.warn({ err, gateId }, "the end of a gate's log was lost");
      });
    }
  }

  // If it is only the service token that has changed, the queue starts the gate anew.
  const verdict = isGenuine(context, input) ? await reachVerdict() : { status: 'cancelled' };
  await retryWhileUnavailable(interrupted, () => gates.finishGate({ gateId, ...verdict }));
}
