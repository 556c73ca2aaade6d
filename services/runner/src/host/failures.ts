import { StewardError, UnavailableError } from '@steward/api';
import { GitError } from '@steward/git';
import { ApplicationFailure, CancelledFailure, CompleteAsyncError } from '@temporalio/activity';
import { ServiceError } from '@temporalio/client';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { isNetworkFault } from './faults';
import { reportError } from './errors';
import type { Context } from './context';
import { messageOf } from './outages';

// Most activities are retried every few seconds, for ever.
const PERIOD_MS = 10 * 60_000;
const MESSAGES_PER_PERIOD = 3;

const subject = z.object({ projectId: z.string(), taskId: z.string().optional() });

/** Whether an activity failed by a fault, and not because it was stopped or something that it calls is unreachable. */
export function isUnexpected(error: unknown): boolean {
  if (
    [CompleteAsyncError, CancelledFailure, UnavailableError, ServiceError].some(
      (type) => error instanceof type,
    )
  )
    return false;
  if (error instanceof ApplicationFailure) return error.category !== 'BENIGN';
  if (error instanceof GitError) return !isNetworkFault(error);
  // Only a failure of the transport has a cause.
  if (error instanceof StewardError) return error.cause === undefined;
  return !(error instanceof Error && error.name === 'AbortError');
}

/** Records the faults of every activity whose first argument has a `projectId`. */
export function failureRecorder(context: Context): ActivityInterceptorsFactory {
  const recorded = new LRUCache<string, Set<string>>({ max: 1000, memoMethod: () => new Set() });

  function record(activity: string, input: unknown, error: unknown): void {
    const about = subject.safeParse(input).data;
    if (!about) return;
    const period = `${about.projectId}/${activity}/${Math.floor(Date.now() / PERIOD_MS)}`;
    const message = `${activity} failed: ${messageOf(error)}`;
    const messages = recorded.memo(period);
    if (messages.has(message) || messages.size >= MESSAGES_PER_PERIOD) return;
    messages.add(message);
    const trace = error instanceof Error ? error.stack : undefined;
    void reportError(context, { ...about, source: 'workflow', message, trace, key: `${period}/${message}` });
  }

  return ({ info, cancellationSignal }) => ({
    inbound: {
      async execute(input, next) {
        try {
          return await next(input);
        } catch (error) {
          const stopped = cancellationSignal.aborted || context.runtime.stopping.aborted;
          if (!stopped && isUnexpected(error)) record(info.activityType, input.args[0], error);
          throw error;
        }
      },
    },
  });
}
