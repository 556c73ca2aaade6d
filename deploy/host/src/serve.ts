import { InvalidInputError, suggest } from '@steward/api';
import { requireGit } from '@steward/git';
import { hostService, type Config, type HostedService, type Logger } from '@steward/service';
import { services } from './services';
import { serveTemporalFront } from './temporal-front';

const ANY_PORT = '127.0.0.1:0';

export interface Serving {
  started: Promise<void>;
  stop(): Promise<void>;
}

/** Hosts one service, or `all`, which then find each other on free loopback ports. */
export async function serve(name: string, config: Config, log: Logger): Promise<Serving> {
  if (name === 'temporal-front') return serveTemporalFront(config);
  const alone = name !== 'all';
  const chosen = Object.entries(services).filter(([key]) => !alone || key === name);
  if (chosen.length === 0) {
    throw new InvalidInputError(
      `no service is called "${name}". ${suggest(name, ['all', 'temporal-front', ...Object.keys(services)])}`,
    );
  }
  const listen = config.get('STEWARD_LISTEN');
  if (!alone) {
    config.set('STEWARD_HTTP_LISTEN', ANY_PORT);
    config.set('STEWARD_GATEWAY_ADDRESS', listen);
  }

  const hosts = await Promise.all(
    chosen.map(async ([key, entry]) => {
      const service = await entry.load();
      if (alone) for (const setting of service.requires) config.get(setting);
      return { key, address: entry.address, host: hostService(service, config, log) };
    }),
  );

  if (chosen.some(([key]) => key === 'git' || key === 'runner')) await requireGit();

  async function start(): Promise<void> {
    await Promise.all(
      hosts.map(async ({ key, address, host }) => {
        // The gateway takes STEWARD_LISTEN for its front door, and keeps its own gRPC server behind that.
        const bound = await host.bind(alone && key !== 'gateway' ? listen : ANY_PORT);
        if (key !== 'gateway') config.set(address, bound);
      }),
    );
    await Promise.all(hosts.map(({ host }) => host.start()));
  }

  const stopAll = (some: { host: HostedService }[]) => Promise.all(some.map(({ host }) => host.stop()));
  return {
    started: start(),
    async stop() {
      // A runner needs the others to save its sessions' work.
      await stopAll(hosts.filter(({ key }) => key === 'runner'));
      await stopAll(hosts.filter(({ key }) => key !== 'runner'));
    },
  };
}
