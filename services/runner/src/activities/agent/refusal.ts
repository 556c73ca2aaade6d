import { scriptNeeds } from '@steward/agent-client';
import { describeRefusal, type CommandResult } from '@steward/process';
import { retryWhileUnavailable, type Context } from '../../host';
import type { AgentContext } from './context';

const NETWORK_ERROR =
  /ENOTFOUND|EAI_AGAIN|getaddrinfo|resolve host|name resolution|service not known|no such host|dns error|connection error|fetch failed/i;

/**
 * A script that has no known provider, and fails after a host was refused, most likely lacked its provider. This then
 * pauses its account, and says why.
 */
export async function pauseIfCutOff(
  { peers }: Context,
  { session, shell, signal }: AgentContext,
  result: CommandResult,
): Promise<string | undefined> {
  const { refusedHosts = [] } = result;
  if (result.outcome !== 'exited' || result.exitCode === 0 || refusedHosts.length === 0) return undefined;
  if (scriptNeeds(session.program?.command ?? '', shell.env, []).hosts.length > 0) return undefined;
  // A tool's telemetry is refused too, but then the command does not complain of it.
  const said = refusedHosts.reduce(
    (text, host) => text.replaceAll(describeRefusal([host]), ''),
    result.output,
  );
  if (!NETWORK_ERROR.test(said)) return undefined;
  const detail = `The command exited with status ${result.exitCode}. ${describeRefusal(refusedHosts)}`;
  await retryWhileUnavailable(signal, () =>
    peers.registry.reportAccount({ sessionId: session.id, obstacle: 'unreachable', detail }),
  );
  return detail;
}
