import { isRefusal, UnavailableError } from '@steward/api';
import { inSpan } from '@steward/service';
import type { RunInput } from '@steward/workflows';
import { Context as Activity } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { declineIfShort, heartbeating, isUnexpected, messageOf, tries, type Context } from '../../host';

/** From this try on, a fault of the runner fails the run. */
const MOST_TRIES = 3;

/**
 * Returns what runs a part of a run as the current activity, and gives undefined if the run is over. The work
 * outlives an activity that timed out, as when a laptop sleeps, and the next try on this runner joins it.
 */
export function longActivities(context: Context) {
  const { runtime } = context;
  const running = new Map<string, { stop: AbortController; result: Promise<unknown> }>();
  runtime.onStop(() => Promise.allSettled([...running.values()].map(({ result }) => result)));

  return async <Result>(
    { runId, number, agent, traceparent }: RunInput,
    part: string,
    { needsRoom }: { needsRoom: boolean },
    work: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result | undefined> => {
    const activity = Activity.current();
    const key = `${runId}/${number}/${part}`;
    let job = running.get(key);
    if (!job) {
      if (needsRoom) declineIfShort(context);
      const stop = new AbortController();
      const result = inSpan(
        activity.info.activityType,
        { parent: traceparent, attributes: { runId, agent } },
        () => work(AbortSignal.any([stop.signal, runtime.stopping])),
      );
      running.set(
        key,
        (job = {
          stop,
          result: context.machine.load.carry('run', result).finally(() => running.delete(key)),
        }),
      );
    }
    const { stop, result } = job;
    activity.cancellationSignal.addEventListener('abort', () => {
      if (activity.cancellationDetails?.cancelRequested) stop.abort();
    });
    try {
      return (await heartbeating(() => result)) as Result;
    } catch (error) {
      if (runtime.stopping.aborted) throw new UnavailableError('the runner is stopping');
      if (stop.signal.aborted || isRefusal(error, 'run_ended', 'session_ended')) return undefined;
      if (isUnexpected(error) && tries() >= MOST_TRIES)
        throw ApplicationFailure.nonRetryable(messageOf(error));
      throw error;
    }
  };
}
