import { defaultHome } from '@steward/local-access';
import type { StackStatus } from '@steward/local-stack';
import { StewardError, type SearchStatus } from '@steward/sdk';
import type { Invocation } from '../invocation';
import { paint } from '../output/colour';
import { fields, lines, paragraphs, section } from '../output/layout';
import { note, plain } from '../output/text';
import { whatNeedsAttention } from './attention';
import { describeCaller, noteRemoteVersion, readCaller, type Caller } from './caller';
import { currentStack, remoteAddress } from './current';
import { noteOtherBuild } from './outdated';
import { remoteStatus } from './remote';
import { readSearchStatus, searchLine } from './search';

export async function showStatus(cli: Invocation): Promise<void> {
  const home = defaultHome();
  noteOtherBuild();
  const remote = remoteAddress();
  const { source, address, token } = currentStack();
  const login = source === 'login' ? address : undefined;
  const status = remote
    ? await remoteStatus(remote)
    : await (await import('@steward/local-stack')).status(home);
  if (!status.healthy) process.exitCode = 3;
  const attention = status.healthy && !cli.json ? await whatNeedsAttention(cli) : [];
  const search = status.healthy ? await readSearchStatus(cli) : undefined;
  let caller: Caller | undefined;
  try {
    if (status.healthy && token) caller = await readCaller(cli.cluster());
  } catch (error) {
    // The health needs no token, but a login that has stopped working is what the user came to learn.
    if (login || !(error instanceof StewardError)) throw error;
  } finally {
    printStatus(
      cli,
      { ...status, search, loggedInTo: login, caller, home: remote ? undefined : home },
      attention,
    );
  }
  if (caller) noteRemoteVersion(caller);
  if (status.healthy) return;
  if (!remote) note(advice(status, home));
  else
    note(
      process.env.STEWARD_ADDRESS ? 'Check STEWARD_ADDRESS.' : '`steward logout` returns to the local stack.',
    );
}

function advice({ running }: StackStatus, home: string): string {
  return running ? 'See `steward doctor`.' : `Run \`steward up\` to start the stack of ${home}.`;
}

export function printStatus(
  cli: Invocation,
  status: StackStatus & { home?: string; search?: SearchStatus; loggedInTo?: string; caller?: Caller },
  attention: string[] = [],
): void {
  cli.print({ ...status, address: status.address, temporalUiUrl: status.temporalUiUrl }, (it) => {
    const problems = it.components.flatMap(({ name, problems }) =>
      problems.map((text) => `${name}: ${text}`),
    );
    const ailing = it.running ? 'unhealthy' : 'not running';
    return paragraphs(
      fields({
        stack: it.healthy ? paint('green', 'healthy') : paint('red', ailing),
        address: it.address,
        'logged in to': it.loggedInTo,
        you: it.caller && describeCaller(it.caller),
        dashboard: it.dashboardUrl ?? undefined,
        MCP: it.mcpUrl ?? undefined,
        'Temporal UI':
          it.temporalUiUrl &&
          `${it.temporalUiUrl} (the password is the admin token, in the home's file "token")`,
        'memory search': it.search && searchLine(it.search),
        home: it.home,
        processes: it.processes.map(({ name, pid }) => `${name} ${pid}`).join(', '),
      }),
      section('Problems', lines(...problems)),
      section('Needs attention', plain(lines(...it.warnings, ...attention))),
    );
  });
}
