import { spawn } from 'node:child_process';
import type { Command } from '@commander-js/extra-typings';
import { onPath } from '@steward/process';
import { UnavailableError } from '@steward/sdk';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { defaultProject, findGateway, namedCluster } from '../mcp/gateway';
import { currentStack } from './current';
import { gatewayUrl } from './remote';

const TIMEOUT_MS = 10_000;

export function addOpenCommand(program: Command, cli: Invocation): void {
  define(
    program,
    'open',
    'Open the dashboard in a browser, signed in with your token.',
    'steward open --no-browser',
  )
    .option('--no-browser', 'only print the address, which signs in once, within two minutes')
    .action(async ({ browser }) => {
      // It refuses an address that the local stack's token is not for.
      await cli.cluster().listProjects();
      const project = await defaultProject(cli);
      const address = findGateway();
      const url = gatewayUrl(address, project ? `/projects/${encodeURIComponent(project)}` : '/');
      url.hash = `ticket=${encodeURIComponent(await ticketFor(address))}`;
      const opener = browser
        ? [process.env.BROWSER, ...onPath(process.platform === 'darwin' ? 'open' : 'xdg-open')].find(Boolean)
        : undefined;
      if (opener)
        spawn(opener, [url.href], { detached: true, stdio: 'ignore' })
          .on('error', () => undefined)
          .unref();
      cli.print(
        { url: url.href },
        (it) => `${opener ? 'If no browser opens, go' : 'Go'} to this address within two minutes:\n${it.url}`,
      );
    });
}

async function ticketFor(address: string): Promise<string> {
  const { token } = currentStack();
  const cluster = namedCluster();
  const response = await fetch(gatewayUrl(address, '/sign-in/ticket'), {
    method: 'POST',
    headers: { authorization: `Bearer ${token ?? ''}`, ...(cluster && { 'steward-cluster': cluster }) },
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((cause: unknown) => {
    throw new UnavailableError(`cannot reach ${address}`, { cause });
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return ((await response.json()) as { ticket: string }).ticket;
}
