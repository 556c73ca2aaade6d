import { InvalidInputError, UnauthenticatedError, UnavailableError } from '@steward/api';
import { defaultHome, stackFinder } from '@steward/local-access';

export interface ConnectOptions {
  /** `host:port`, or `https://host:port` for TLS. Defaults to `STEWARD_ADDRESS`, else that of `steward login`, else the local stack of `STEWARD_HOME`. */
  address?: string;
  /** Defaults to `STEWARD_TOKEN`, else the login's or the local stack's, each of which goes only to its own address. */
  token?: string;
  /** Honoured for an admin's token. Defaults to `STEWARD_CLUSTER`, else `ACS_CLUSTER_NAME`, else the token's own. */
  cluster?: string;
  /** A name or an id. Defaults to `STEWARD_PROJECT`, else the cluster's only project. */
  project?: string;
  /** The outside agent that makes the calls. Each then renews its claims, and what it writes bears its name. */
  agent?: string;
}

export interface Access {
  address: string;
  token: string;
  cluster: string | undefined;
  agent: string | undefined;
}

/** Reads the environment and the login now, and the local stack's address whenever the result is called. */
export function locator(options: ConnectOptions): () => Access {
  const { env } = process;
  const [address, token, cluster] = [
    [options.address, env.STEWARD_ADDRESS],
    [options.token, env.STEWARD_TOKEN],
    [options.cluster, env.STEWARD_CLUSTER, env.ACS_CLUSTER_NAME],
  ].map((choices) => choices.find(Boolean));
  if (token && !/^[!-~]+$/.test(token)) {
    throw new UnauthenticatedError('the token holds a space or a special character, which no token does.');
  }
  if (cluster && !/^[!-~]+$/.test(cluster)) {
    throw new InvalidInputError(`${JSON.stringify(cluster)} is not a cluster's name.`, { field: 'cluster' });
  }
  const { agent } = options;
  if (agent !== undefined && !/^[\w.-]+$/.test(agent)) {
    throw new InvalidInputError(`${JSON.stringify(agent)} is not an agent's name.`, { field: 'agent' });
  }
  const home = defaultHome();
  let find: ReturnType<typeof stackFinder>;
  try {
    find = stackFinder(home, { address, token });
  } catch (cause) {
    throw new InvalidInputError((cause as Error).message, { cause });
  }
  return () => {
    const found = find();
    if (!found.address) {
      throw new UnavailableError(
        `no stack is running in ${home}. Run \`steward up\` or \`steward login <address>\`, or set STEWARD_ADDRESS.`,
        { reason: 'no_stack' },
      );
    }
    if (!found.token) {
      throw new UnauthenticatedError(
        `there is no token for ${found.address}. Run \`steward login\`, or set STEWARD_TOKEN to one that \`steward token create\` made on that stack.`,
      );
    }
    return { address: found.address, token: found.token, cluster, agent };
  };
}
