import type { Server } from '@grpc/grpc-js';
import type { Db } from 'mongodb';
import { activityNoter, type NoteActivity } from '../access/activity';
import { createAuthenticator, type Authenticate } from '../access/authenticate';
import { ownTokens, type OwnTokens } from '../access/own-tokens';
import type { Config, SettingName } from '../config';
import { connectBus, type Bus } from '../events/bus';
import type { Logger } from '../log';
import { keepProjects, type Projects } from '../projects';
import type { Endpoint } from '../rpc/endpoint';
import { connectPeers, type Peers } from '../rpc/peers';
import { createServer } from '../rpc/server';
import { openDatabase } from '../storage/database';
import type { Migration } from '../storage/migrations';
import { problemEndpoint, serveHealth } from './health';
import { createLifecycle, type Lifecycle } from './lifecycle';

/** What the plumbing gives a service. */
export interface Runtime extends Lifecycle {
  config: Config;
  tokens: OwnTokens;
  bus: Bus;
  authenticate: Authenticate;
  /** Every gRPC call is noted already, by its `steward-agent` header. */
  noteActivity: NoteActivity;
  peers: (cluster: string) => Peers;
  projects: Projects;
  /** Opens the service's own database and brings it up to date. */
  database(): Promise<Db>;
}

export interface Service {
  name: string;
  /** What it calls the others as, if not as a service. */
  role?: 'runner';
  /** Checked before anything starts, when the service runs in a process of its own. */
  requires: SettingName[];
  /** Of its database, if it has one. */
  migrations?: Migration[];
  /** Must not call the other services: in one process they have no address yet. */
  create(runtime: Runtime): Promise<ServiceParts>;
}

export interface ServiceParts {
  endpoints: Endpoint[];
  /** Adds third parties' gRPC services. */
  extend?(server: Server): void;
  /** Begins the work that calls other services, which may still be unreachable. `address` is its own gRPC server's. */
  start?(address: string): Promise<void> | void;
  /** Comes before a stop, while everything still runs. */
  drain?(): Promise<void>;
}

/** For a service whose subjects each bring their own endpoints and background work. */
export function joinParts(parts: Pick<ServiceParts, 'endpoints' | 'start'>[]): ServiceParts {
  return {
    endpoints: parts.flatMap(({ endpoints }) => endpoints),
    async start(address) {
      await Promise.all(parts.map(async (part) => part.start?.(address)));
    },
  };
}

export interface HostedService {
  /** Serves gRPC and returns the address that was bound. */
  bind(address: string): Promise<string>;
  start(): Promise<void>;
  stop(): Promise<void>;
}

export function hostService(service: Service, config: Config, rootLog: Logger): HostedService {
  const lifecycle = createLifecycle(rootLog.child({ service: service.name }));
  let start = () => Promise.resolve();
  let finish = () => Promise.resolve();

  async function bind(address: string): Promise<string> {
    const tokens = ownTokens(config, service.role ?? 'service');
    const { peers, close } = connectPeers(config, tokens);
    lifecycle.onStop(close);
    const bus = await connectBus(config, tokens, lifecycle);
    const authenticate = createAuthenticator(tokens, bus, peers);
    const noteActivity = activityNoter(peers, lifecycle);
    const parts = await service.create({
      ...lifecycle,
      config,
      tokens,
      bus,
      authenticate,
      noteActivity,
      peers,
      projects: keepProjects(bus, peers),
      database: () => databaseOf(service, config, lifecycle),
    });
    finish = async () => parts.drain?.();

    const server = createServer([...parts.endpoints, problemEndpoint(lifecycle)], {
      ...lifecycle,
      authenticate,
      noteActivity,
    });
    const names = parts.endpoints.map((endpoint) => endpoint.service.fullName);
    const showStarted = serveHealth(server.grpc, names, lifecycle);
    parts.extend?.(server.grpc);
    const bound = await server.listen(address);
    lifecycle.onStop(() => server.drain());

    let started = false;
    lifecycle.addCheck(service.name, () =>
      started ? Promise.resolve() : Promise.reject(new Error('it is starting')),
    );
    start = async () => {
      await parts.start?.(bound);
      started = true;
      await showStarted();
      lifecycle.log.info({ address: bound }, 'started');
    };
    return bound;
  }

  return { bind, start: () => start(), stop: () => finish().then(() => lifecycle.stop()) };
}

/** Does what the service would do to its database at its start, and nothing else. */
export async function migrateService(service: Service, config: Config, log: Logger): Promise<void> {
  if (!service.migrations) return;
  const lifecycle = createLifecycle(log.child({ service: service.name }));
  await databaseOf(service, config, lifecycle).finally(() => lifecycle.stop());
}

function databaseOf({ name, migrations = [] }: Service, config: Config, lifecycle: Lifecycle): Promise<Db> {
  return openDatabase(config.get('STEWARD_MONGODB_URL'), name, migrations, lifecycle);
}
