import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { isPortFree, type ProcessIdentity } from '@steward/process';
import { layout } from '../home/layout';
import { chooseServerPorts, LOOPBACK, reservePort, type ServerPorts } from '../home/ports';
import type { ServerName } from '../install/catalog';
import type { ServerPaths } from '../install/ensure';
import { keepRunning } from '../supervision/keep-running';
import { mongodb, mongodbUrl } from './mongodb';
import { nats, natsUrl } from './nats';
import { temporal } from './temporal';

const servers = { mongodb, nats, temporal };
export const serverNames = Object.keys(servers) as ServerName[];

interface Options {
  home: string;
  programs: ServerPaths;
  /** Picked free if absent. A port that turns out to be taken is replaced here, and `onMove` is called. */
  ports?: ServerPorts;
  onMove?: () => void;
  onProcess: (name: ServerName, identity: ProcessIdentity | undefined) => void;
  onRestart?: (reason: string) => void;
}

export interface SupervisedServers {
  ready: Record<ServerName, Promise<void>>;
  /** Where the services find the servers. */
  environment: () => Record<'STEWARD_MONGODB_URL' | 'STEWARD_NATS_URL' | 'STEWARD_TEMPORAL_ADDRESS', string>;
  stop: () => Promise<void>;
}

/** Starts MongoDB, NATS and Temporal at once, with their data and logs in the home, and keeps them running. */
export async function superviseServers(options: Options): Promise<SupervisedServers> {
  const paths = layout(options.home);
  const ports = options.ports ?? (await chooseServerPorts({}));
  for (const folder of [paths.keys, paths.logs, paths.servers])
    mkdirSync(folder, { recursive: true, mode: 0o700 });

  const keep = (name: ServerName) =>
    keepRunning({
      name,
      cwd: paths.root,
      logPath: join(paths.logs, `${name}.log`),
      recordsDir: paths.records,
      async prepare() {
        for (const key of servers[name].ports) {
          if (await isPortFree(ports[key])) continue;
          ports[key] = await reservePort();
          options.onMove?.();
        }
        const dataDir = join(paths.servers, name);
        mkdirSync(dataDir, { recursive: true });
        return servers[name].launch(options.programs[name], dataDir, ports, options.home);
      },
      onProcess: (identity) => options.onProcess(name, identity),
      onRestart: (reason) => options.onRestart?.(reason),
    });
  const kept = { mongodb: keep('mongodb'), nats: keep('nats'), temporal: keep('temporal') };

  return {
    ready: { mongodb: kept.mongodb.ready, nats: kept.nats.ready, temporal: kept.temporal.ready },
    environment: () => ({
      STEWARD_MONGODB_URL: mongodbUrl(join(paths.servers, 'mongodb'), ports.mongodb),
      STEWARD_NATS_URL: natsUrl(options.home, ports.nats),
      STEWARD_TEMPORAL_ADDRESS: `${LOOPBACK}:${ports.temporal}`,
    }),
    async stop() {
      await Promise.all(Object.values(kept).map((server) => server.stop()));
    },
  };
}
