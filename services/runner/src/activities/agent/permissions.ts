import type { PermissionRequest } from '@steward/agent-client';
import { newId } from '@steward/service';
import { retryWhileUnavailable, type Context } from '../../host';
import type { AgentContext } from './context';
import { judge } from './policy';
import { masked } from './reporter';

const DESCRIPTION_LENGTH = 8000;

/** Answers a request by the agent's policy, which may be to ask a person. */
export async function decide(
  { peers, runtime }: Context,
  { session, reporter, shell, folders }: AgentContext,
  request: PermissionRequest,
  signal: AbortSignal,
): Promise<boolean> {
  const { kind, answer } = judge(request, session.permissions, folders);
  if (answer === 'allow') return true;
  const text = masked(
    [...new Set([request.title, request.command ?? request.title, ...request.paths])].join('\n'),
    shell.secrets,
  );
  const description =
    text.length > DESCRIPTION_LENGTH
      ? `${text.slice(0, DESCRIPTION_LENGTH)}… (${text.length - DESCRIPTION_LENGTH} more characters)`
      : text;
  if (answer === 'deny') {
    reporter.write('notice', `Denied by its policy for "${kind}": ${description}`);
    return false;
  }

  const question = { id: newId('q'), sessionId: session.id, kind, description };
  reporter.write('notice', `Waiting for a person to allow or deny ${question.id} (${kind}): ${description}`);
  try {
    for (;;) {
      const { request: asked } = await retryWhileUnavailable(signal, () =>
        peers.registry.askPermission(question, { signal }),
      );
      if (!asked || asked.status === 'pending') continue;
      const { status, answeredBy } = asked;
      reporter.write(
        'notice',
        answeredBy
          ? `${answeredBy} ${status} ${question.id}.`
          : `Nobody answered ${question.id}, so it is denied.`,
      );
      return status === 'allowed';
    }
  } catch (err) {
    if (!signal.aborted) runtime.log.warn({ err, sessionId: session.id }, 'a question could not be put');
    await peers.registry.askPermission({ ...question, withdraw: true }).catch(() => undefined);
    return false;
  }
}
