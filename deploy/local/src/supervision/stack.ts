import { thisBuild } from '@steward/local-access';
import { identify, isPortFree, type ProcessIdentity } from '@steward/process';
import { probeServices } from '../health/probes';
import { noteVersion } from '../home/build';
import { writeAtomically } from '../home/files';
import { keyEnvironment } from '../home/keys';
import { layout, logPath } from '../home/layout';
import {
  choosePorts,
  DEFAULT_GATEWAY_PORT,
  LOOPBACK,
  portTaken,
  readPorts,
  reservePort,
  savePorts,
} from '../home/ports';
import { stackSettings } from '../home/settings';
import { clearLastRun, readState, saveState, type ProcessName, type StackState } from '../home/state';
import { catalog } from '../install/catalog';
import type { ServerPaths } from '../install/ensure';
import { serverNames, superviseServers } from '../servers/supervise';
import { frontTemporal } from '../servers/temporal-front';
import { keepRunning, type Kept, type Launch } from './keep-running';

export interface StackOptions {
  home: string;
  port?: number;
  programs: ServerPaths;
}

interface Reporter {
  progress: (message: string) => void;
  warn: (message: string) => void;
  ready: () => void;
}

/** Runs the servers and the services until `stopped` settles. The caller holds the home's lock. */
export async function runStack(
  { home, port, programs }: StackOptions,
  hostScript: string,
  report: Reporter,
  stopped: Promise<void>,
): Promise<void> {
  const paths = layout(home);
  if (readState(home)) report.progress('Cleaning up after a run that was killed');
  await clearLastRun(home);

  const keys = keyEnvironment(home);
  const kept = readPorts(home);
  const ports = await choosePorts(kept, port);
  const ownPorts = { ...ports, temporal: await reservePort(), temporalUi: await reservePort() };
  const closeFront = await frontTemporal(home, ports, ownPorts);
  const usual = kept.gateway ?? DEFAULT_GATEWAY_PORT;
  if (port === undefined && ports.gateway !== usual) {
    report.progress(`Port ${usual} is in use, so this stack takes port ${ports.gateway}`);
  }
  const address = `${LOOPBACK}:${ports.gateway}`;
  const build = thisBuild();
  noteVersion(home, build.version);
  const state: StackState = {
    phase: 'starting',
    ports,
    build,
    settings: stackSettings(process.env),
    processes: { supervisor: identify(process.pid) },
  };
  saveState(home, state);
  savePorts(home, ports);
  writeAtomically(paths.address, `${address}\n`);

  function save(): void {
    try {
      saveState(home, state);
    } catch (error) {
      report.warn(`cannot save the stack's state: ${(error as Error).message}`);
    }
  }
  function onProcess(name: ProcessName, identity: ProcessIdentity | undefined): void {
    state.processes[name] = identity;
    save();
  }
  async function launchServices(): Promise<Launch> {
    if (!(await isPortFree(ports.gateway))) throw new Error(portTaken(ports.gateway));
    const { STEWARD_ADDRESS, STEWARD_TOKEN, STEWARD_CLUSTER, STEWARD_DRAIN, ...own } = process.env;
    return {
      program: process.execPath,
      args: [hostScript, 'all'],
      env: {
        ...own,
        ...keys,
        ...servers.environment(),
        STEWARD_LISTEN: address,
        STEWARD_TEMPORAL_UI_URL: `http://${LOOPBACK}:${ports.temporalUi}/`,
        STEWARD_DATA_DIR: paths.data,
      },
      isReady: () => servicesAreReady(ports.gateway),
    };
  }

  report.progress('Starting MongoDB, NATS, Temporal and the services');
  const servers = await superviseServers({
    home,
    programs,
    ports: ownPorts,
    onProcess,
    onRestart: report.warn,
    onMove() {
      report.warn("another program took a server's port, so the server moves and the services restart");
      Object.assign(ports, { mongodb: ownPorts.mongodb, nats: ownPorts.nats });
      savePorts(home, ports);
      services.restart();
    },
  });
  const services: Kept = keepRunning({
    name: 'services',
    cwd: paths.root,
    logPath: logPath(home),
    recordsDir: paths.records,
    prepare: launchServices,
    onProcess: (identity) => onProcess('services', identity),
    onRestart: report.warn,
  });

  try {
    const serversReady = serverNames.map(async (name) => {
      await servers.ready[name];
      report.progress(`${catalog[name].title} is ready`);
    });
    const ready = Promise.all([...serversReady, services.ready]).then(() => true);
    if (!(await Promise.race([ready, stopped])))
      throw new Error('the stack was stopped while it was starting');
    state.phase = 'running';
    save();
    report.ready();
    await stopped;
  } finally {
    state.phase = 'stopping';
    save();
    await services.stop();
    closeFront();
    await servers.stop();
    await clearLastRun(home);
  }
}

async function servicesAreReady(port: number): Promise<boolean> {
  const { healthy, services } = await probeServices(port);
  if (healthy) return true;
  throw new Error(
    services.flatMap(({ name, problems }) => problems.map((text) => `${name}: ${text}`)).join('; '),
  );
}
