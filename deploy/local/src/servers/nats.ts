import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../home/files';
import { LOOPBACK } from '../home/ports';
import type { Server } from './server';

const ANSWER_WITHIN_MS = 2000;

export const nats: Server = {
  ports: ['nats'],
  launch: (program, dataDir, ports) => ({
    program,
    args: [
      ...['--addr', LOOPBACK, '--port', String(ports.nats), '--jetstream', '--store_dir', dataDir],
      ...['--config', configFile(dataDir)],
    ],
    isReady: (output) => output.hasSaid(/Server is ready/),
    isStuck: () => hasLostJetStream(ports.nats),
  }),
};

/** By default its limit is a share of the room that is free at its start, which may be next to nothing. */
function configFile(dataDir: string): string {
  const path = join(dataDir, 'steward.conf');
  if (!existsSync(path)) writeAtomically(path, 'jetstream { max_file_store: 1TB }\n', { flush: true });
  return path;
}

/** When the disk fills, JetStream hangs or turns itself off for good, while the server goes on taking connections. */
async function hasLostJetStream(port: number): Promise<boolean> {
  const [{ connect }, { jetstreamManager }] = await Promise.all([
    import('@nats-io/transport-node'),
    import('@nats-io/jetstream'),
  ]);
  const timeout = ANSWER_WITHIN_MS;
  const connection = await connect({ servers: `${LOOPBACK}:${port}`, timeout, reconnect: false });
  try {
    await jetstreamManager(connection, { timeout });
    return false;
  } catch {
    return true;
  } finally {
    await connection.close();
  }
}
