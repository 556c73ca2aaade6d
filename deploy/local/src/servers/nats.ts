import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../home/files';
import { natsPasswordOf } from '../home/keys';
import { LOOPBACK } from '../home/ports';
import type { Server } from './server';

const ANSWER_WITHIN_MS = 2000;
const USER = 'steward';

export const nats: Server = {
  ports: ['nats'],
  launch: (program, dataDir, ports, home) => {
    const password = natsPasswordOf(home);
    return {
      program,
      args: [
        ...['--addr', LOOPBACK, '--port', String(ports.nats), '--jetstream', '--store_dir', dataDir],
        ...['--config', configFile(dataDir, password)],
      ],
      isReady: (output) => output.hasSaid(/Server is ready/),
      isStuck: () => hasLostJetStream(ports.nats, password),
    };
  },
};

export function natsUrl(home: string, port: number): string {
  return `nats://${USER}:${encodeURIComponent(natsPasswordOf(home))}@${LOOPBACK}:${port}`;
}

/** The password is in a file, since every user of the machine can read a command line. */
function configFile(dataDir: string, password: string): string {
  const path = join(dataDir, 'steward.conf');
  const text = [
    // By default its limit is a share of the room that is free at its start, which may be next to nothing.
    'jetstream { max_file_store: 1TB }',
    `authorization { user: ${USER}, password: ${JSON.stringify(password)} }\n`,
  ].join('\n');
  // The server must be able to start again on a full disk.
  if (!existsSync(path) || readFileSync(path, 'utf8') !== text) writeAtomically(path, text, { flush: true });
  return path;
}

/** When the disk fills, JetStream hangs or turns itself off for good, while the server goes on taking connections. */
async function hasLostJetStream(port: number, pass: string): Promise<boolean> {
  const [{ connect }, { jetstreamManager }] = await Promise.all([
    import('@nats-io/transport-node'),
    import('@nats-io/jetstream'),
  ]);
  const timeout = ANSWER_WITHIN_MS;
  const connection = await connect({
    servers: `${LOOPBACK}:${port}`,
    user: USER,
    pass,
    timeout,
    reconnect: false,
  });
  try {
    await jetstreamManager(connection, { timeout });
    return false;
  } catch {
    return true;
  } finally {
    await connection.close();
  }
}
