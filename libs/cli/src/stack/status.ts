import { defaultHome, readLocalAccess } from '@steward/local-access';
import type { StackStatus } from '@steward/local-stack';
import type { SearchStatus } from '@steward/sdk';
import type { Invocation } from '../invocation';
import { paint } from '../output/colour';
import { fields, lines, paragraphs, section } from '../output/layout';
import { note, plain } from '../output/text';
import { whatNeedsAttention } from './attention';
import { remoteStatus } from './remote';
import { readSearchStatus, searchLine } from './search';

export async function showStatus(cli: Invocation): Promise<void> {
  const home = defaultHome();
  const address = process.env.STEWARD_ADDRESS;
  const isRemote = address && address !== readLocalAccess(home)?.address;
  const status = isRemote
    ? await remoteStatus(address)
    : await (await import('@steward/local-stack')).status(home);
  if (!status.healthy) process.exitCode = 3;
  const attention = status.healthy && !cli.json ? await whatNeedsAttention(cli) : [];
  const search = status.healthy ? await readSearchStatus(cli) : undefined;
  printStatus(cli, { ...status, search, home: isRemote ? undefined : home }, attention);
  if (!status.healthy) note(isRemote ? 'Check STEWARD_ADDRESS.' : advice(status, home));
}

function advice({ running }: StackStatus, home: string): string {
  return running ? 'See `steward doctor`.' : `Run \`steward up\` to start the stack of ${home}.`;
}

export function printStatus(
  cli: Invocation,
  status: StackStatus & { home?: string; search?: SearchStatus },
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
