import { mongodbRelease, natsRelease, temporalRelease, type Machine, type Release } from './releases';

export type ServerName = 'mongodb' | 'nats' | 'temporal';

/** How to recognise a server's program, and where to get it. */
export interface Program {
  title: string;
  command: string;
  /** Captures the version in the output of `--version`. */
  versionPattern: RegExp;
  oldestVersion: string;
  conda?: string;
  apt?: string;
  brew: string;
  release: (machine: Machine) => Release | undefined;
  instructions: string;
}

export const catalog: Record<ServerName, Program> = {
  mongodb: {
    title: 'MongoDB',
    command: 'mongod',
    versionPattern: /db version v([\d.]+)/,
    oldestVersion: '8.0',
    conda: 'mongodb=8.0',
    brew: 'mongodb/brew/mongodb-community@8.0',
    release: mongodbRelease,
    instructions: 'https://www.mongodb.com/docs/manual/installation/',
  },
  nats: {
    title: 'NATS',
    command: 'nats-server',
    versionPattern: /nats-server: v([\d.]+)/,
    oldestVersion: '2.9',
    apt: 'nats-server',
    brew: 'nats-server',
    release: natsRelease,
    instructions: 'https://github.com/nats-io/nats-server/releases',
  },
  temporal: {
    title: 'Temporal',
    command: 'temporal',
    // Some builds give the program's own version as 0.0.0-DEV, so this is that of the server inside it.
    versionPattern: /\(server ([\d.]+)/i,
    oldestVersion: '1.27',
    conda: 'temporalio-cli',
    brew: 'temporal',
    release: temporalRelease,
    instructions: 'https://github.com/temporalio/cli/releases',
  },
};

/** It makes the sandbox on Linux. */
export const bubblewrap: Program = {
  title: 'bubblewrap',
  command: 'bwrap',
  versionPattern: /bubblewrap ([\d.]+)/,
  oldestVersion: '0.4',
  conda: 'bubblewrap',
  apt: 'bubblewrap',
  brew: 'bubblewrap',
  release: () => undefined,
  instructions: "your system's packages",
};
