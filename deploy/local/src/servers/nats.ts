import { LOOPBACK } from '../home/ports';
import type { Server } from './server';

export const nats: Server = {
  ports: ['nats'],
  launch: (program, dataDir, ports) => ({
    program,
    args: ['--addr', LOOPBACK, '--port', String(ports.nats), '--jetstream', '--store_dir', dataDir],
    isReady: (output) => output.hasSaid(/Server is ready/),
    // On a full disk it turns JetStream off for good, and keeps running.
    givesUp: /JetStream out of .*, will be DISABLED/,
  }),
};
