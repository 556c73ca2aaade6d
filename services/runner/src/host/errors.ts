import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { limits } from '@steward/api';
import { usefulPart } from '@steward/process';
import type { Context } from './context';
import { retryWhileUnavailable } from './outages';

export interface ErrorReport {
  projectId: string;
  source: 'agent' | 'gate' | 'workflow';
  message: string;
  /** Of any length. The caller has masked its secrets. */
  trace?: string;
  taskId?: string;
  /** Reports with the same key count once. */
  key: string;
}

const TRACE_BYTES = 12 * 1024;
const CALLER_WAITS_MS = 1000;
const KEEPS_TRYING_MS = 60_000;

/** Any text as a request id, whose length is limited. */
export function requestIdOf(key: string): string {
  return createHash('sha256').update(key).digest('hex');
}

/** For a caller that tries again by itself. */
export async function recordError(
  { peers }: Pick<Context, 'peers'>,
  { projectId, key, message, trace = '', ...report }: ErrorReport,
): Promise<void> {
  await peers.errors.reportError({
    ...report,
    project: projectId,
    message: usefulPart(message, limits.note).trim() || 'an error without a message',
    trace: usefulPart(trace, TRACE_BYTES),
    requestId: requestIdOf(key),
  });
}

/** Never throws, and returns within a second. Through an outage it goes on trying for a minute. */
export async function reportError(
  context: Pick<Context, 'peers' | 'runtime'>,
  report: ErrorReport,
): Promise<void> {
  const recorded = retryWhileUnavailable(AbortSignal.timeout(KEEPS_TRYING_MS), () =>
    recordError(context, report),
  ).catch((err: unknown) =>
    context.runtime.log.warn({ err, key: report.key }, 'an error could not be recorded'),
  );
  await Promise.race([recorded, sleep(CALLER_WAITS_MS, undefined, { ref: false })]);
}
