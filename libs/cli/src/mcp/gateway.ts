import {
  createClient,
  InvalidInputError,
  NotFoundError,
  openChannel,
  present,
  UnavailableError,
} from '@steward/api';
import { TokenServiceDefinition } from '@steward/api/agent_registry/v1/token';
import { defaultHome } from '@steward/local-access';
import type { Invocation } from '../invocation';
import { currentProject } from '../projects/current';
import { readCaller } from '../stack/caller';
import { currentStack } from '../stack/current';
import { gatewayUrl } from '../stack/remote';

const firstSet = (...names: string[]) => names.map((name) => process.env[name]).find(Boolean);

export const namedCluster = () => firstSet('STEWARD_CLUSTER', 'ACS_CLUSTER_NAME');

/** Read afresh each time, since a local stack may come back on another port. */
export function findGateway(): string {
  const { address } = currentStack();
  if (address) return address;
  throw new UnavailableError(`no stack is running in ${defaultHome()}. Run \`steward up\`.`);
}

export function mcpUrl(address: string, project: string | undefined): URL {
  const url = gatewayUrl(address, '/mcp');
  for (const [name, value] of Object.entries({ project, cluster: namedCluster() }))
    if (value) url.searchParams.set(name, value);
  return url;
}

/** Outside every project there is none, and each call then names its own. */
export async function defaultProject(cli: Invocation): Promise<string | undefined> {
  if (cli.namedProject) return cli.namedProject;
  const projects = await cli.cluster().listProjects();
  try {
    return (await currentProject(projects)).id;
  } catch (error) {
    if (error instanceof NotFoundError || error instanceof InvalidInputError) return undefined;
    throw error;
  }
}

/**
 * STEWARD_TOKEN, or the login's. In place of a kept admin's token it is an agent's that this one makes.
 * A repeated `requestId` gives the
 * same token, so every relay has the same one, now and after a restart, until it is revoked.
 */
export async function relayToken(cli: Invocation): Promise<string> {
  // Connecting refuses a malformed token, and an address that the admin's token is not for.
  const admin = cli.cluster();
  const { source, token: found } = currentStack();
  const own = present(found);
  if (source === 'given' || (source === 'login' && (await readCaller(admin))?.role !== 'admin')) return own;

  const channel = openChannel(findGateway());
  const tokens = createClient(TokenServiceDefinition, channel, { token: own, cluster: namedCluster() });
  try {
    for (let generation = 1; ; generation++) {
      const requestId = `steward-mcp/${generation}`;
      const { info, token } = await tokens.createToken({ role: 'agent', name: 'mcp', requestId });
      if ((await admin.listTokens()).some(({ id }) => id === info?.id)) return token;
    }
  } finally {
    channel.close();
  }
}
