import { join } from 'node:path';
import { connect, type ConnectOptions, type Steward } from '@steward/sdk';
import { cleanEnv, run, stewardBin, type RunOptions } from './programs';
import { createProject, type ProjectOptions } from './project';

export interface StackAccess {
  /** A temporary folder, with an empty `home` in it. */
  dir: string;
  address: string;
  /** The admin's. */
  token: string;
  cluster?: string;
}

/** The ways in which a user reaches a stack. */
export function clientsOf({ dir, address, token, cluster }: StackAccess) {
  const opened: Steward[] = [];

  /** The SDK, as the admin unless told otherwise. */
  function open(options: ConnectOptions = {}) {
    const client = connect({ address, token, ...options, cluster: options.cluster ?? cluster });
    opened.push(client);
    return client;
  }

  return {
    connect: open,
    project: (options?: ProjectOptions) => createProject({ dir, connect: open }, options),

    /** The command line, as the admin unless `env` says otherwise. */
    cli(args: string[], options: RunOptions = {}) {
      const env = {
        ...cleanEnv(join(dir, 'home')),
        STEWARD_ADDRESS: address,
        STEWARD_TOKEN: token,
        STEWARD_CLUSTER: cluster,
        ...options.env,
      };
      return run(process.execPath, [stewardBin, ...args], { cwd: dir, ...options, env });
    },

    closeClients: () => {
      for (const client of opened) client.close();
    },
  };
}
