import { present } from '@steward/api';
import type { ClaimForSessionResponse, SessionClaim } from '@steward/api/internal/task/v1/work';
import type { SessionInput } from '@steward/workflows';
import { pause, reportError, retryWhileUnavailable, type Context } from '../../host';
import type { SessionResult } from '../../workspace';
import { createReporter } from '../agent/reporter';

/** An interactive session has no task. */
type SessionIds = Pick<SessionInput, 'projectId' | 'sessionId'> & { taskId?: string };

export type StartedSession = Awaited<ReturnType<typeof startSession>>;

const LONGEST_RENEWAL_MS = 10_000;
const SESSION_OUTCOMES: Partial<Record<SessionResult['outcome'], string>> = {
  lost: 'interrupted',
  held: 'failed',
};
/** The next session resumes the conversation of one that ends so. */
const CAME_LATE: SessionResult = { outcome: 'postponed', note: 'A message came as it ended.' };

/**
 * Starts a session on this runner. The registry's orders abort `stop`, with `stop` or `lost` as the reason. The caller
 * must close the reporter. Refused with `session_ended`.
 */
export async function startSession(
  context: Context,
  { projectId, sessionId, taskId }: SessionIds,
  stop: AbortController,
  { task, target }: Partial<ClaimForSessionResponse> = {},
) {
  const { peers, runtime } = context;
  const signal = AbortSignal.any([stop.signal, runtime.stopping]);
  // Each is retried by itself, since every start of an interactive session makes a new generation.
  const settings = await retryWhileUnavailable(signal, () =>
    peers.mirror.getRunSettings({ projectId, purpose: 'agent', target }),
  );
  const request = { sessionId, taskId, task, promptsVersion: settings.promptsVersion };
  const started = await retryWhileUnavailable(signal, () => peers.registry.startSession(request));
  const session = present(started.session);
  if (session.stopRequested) stop.abort('stop');
  const secrets = [...settings.masked, started.token];
  const reporter = createReporter(context, session, secrets, (order) => stop.abort(order));
  return { ...started, session, settings, reporter, signal };
}

/** Renews a session's claims, and returns them. */
export async function claimsOf({ peers }: Context, sessionId: string, signal: AbortSignal) {
  const renew = () => peers.work.renewSessionClaims({ sessionId }, { timeoutMs: LONGEST_RENEWAL_MS });
  return (await retryWhileUnavailable(signal, renew)).claims;
}

/** Renews a session's claims five times in each lease, until `ended`. */
export async function keepClaims(
  context: Context,
  sessionId: string,
  leaseMs: number,
  ended: AbortSignal,
  onRenewed?: (claims: SessionClaim[]) => void,
): Promise<void> {
  while (await pause(Math.min(leaseMs / 5, LONGEST_RENEWAL_MS), ended)) {
    await claimsOf(context, sessionId, ended).then(onRenewed, (err: unknown) => {
      if (!ended.aborted) context.runtime.log.warn({ err, sessionId }, 'a claim could not be renewed');
    });
  }
}

/** Frees a session's slot, and records a failure among the project's errors. Safe to repeat. */
export async function endSession(
  context: Context,
  { projectId, sessionId, taskId }: SessionIds,
  { outcome, note }: SessionResult,
): Promise<void> {
  await context.peers.registry.endSession({ sessionId, outcome: SESSION_OUTCOMES[outcome] ?? outcome, note });
  if (outcome !== 'failed') return;
  const [message = '', ...rest] = note.split('\n');
  const trace = rest.join('\n').trim();
  await reportError(context, { projectId, source: 'agent', message, trace, taskId, key: sessionId });
}

/** Ends a task's claim, and then its session. Safe to repeat. */
export async function settle(context: Context, input: SessionInput, result: SessionResult): Promise<void> {
  const { taskId, fence } = input;
  const { outcome, note } = result;
  const { hasUnread } = await context.peers.work.finishSession({ taskId, fence, outcome, note });
  await endSession(context, input, hasUnread ? CAME_LATE : result);
}
