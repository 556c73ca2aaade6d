import { readLocalAccess } from '@steward/local-access';
import { isRunning } from '@steward/process';
import { LOOPBACK } from '../home/ports';
import { readState, type ProcessName, type StackState } from '../home/state';
import { probeServer, probeServices, type ComponentHealth } from './probes';

const processNames: ProcessName[] = ['supervisor', 'mongodb', 'nats', 'temporal', 'services'];
const notServed = { dashboardUrl: null, mcpUrl: null };

export interface StackStatus {
  healthy: boolean;
  /** Whether any process of the stack is alive. If none is, the addresses are absent and the lists empty. */
  running: boolean;
  address?: string;
  /** Null while the gateway does not serve it. */
  dashboardUrl: string | null;
  /** Null while the gateway does not serve it. */
  mcpUrl: string | null;
  temporalUiUrl?: string;
  processes: { name: string; pid: number }[];
  /** The health of each process, and then of each service. */
  components: ComponentHealth[];
  /** What needs mending but harms nothing's health, such as a broken tool file. */
  warnings: string[];
}

/** Asks every part of the home's stack afresh. It takes a few seconds at most, even if one is frozen. */
export async function status(home: string): Promise<StackStatus> {
  const state = readState(home);
  const processes = processNames.flatMap((name) => {
    const identity = state?.processes[name];
    return identity && isRunning(identity) ? [{ name, pid: identity.pid }] : [];
  });
  if (!state || processes.length === 0)
    return { healthy: false, running: false, ...notServed, processes, components: [], warnings: [] };

  // Temporal's ports are the supervisor's. Without it another program may have them, and must not get the token.
  const token = processes.some(({ name }) => name === 'supervisor')
    ? readLocalAccess(home)?.token
    : undefined;
  const warnings: string[] = [];
  const checks = processNames.map(async (name) => {
    if (!processes.some((alive) => alive.name === name)) return [health(name, 'is not running')];
    return examine(name, state, token, warnings).catch((error: unknown) => {
      const { code, message } = error as NodeJS.ErrnoException;
      return [health(name, code === 'ECONNREFUSED' ? 'is not accepting connections' : message)];
    });
  });
  const components = (await Promise.all(checks)).flat();
  return {
    healthy: components.every(({ healthy }) => healthy),
    running: true,
    address: `${LOOPBACK}:${state.ports.gateway}`,
    dashboardUrl: `http://${LOOPBACK}:${state.ports.gateway}/`,
    mcpUrl: `http://${LOOPBACK}:${state.ports.gateway}/mcp`,
    temporalUiUrl: `http://${LOOPBACK}:${state.ports.temporalUi}/`,
    processes,
    components,
    warnings,
  };
}

export function describeProblems({ components }: StackStatus): string {
  return components.flatMap(({ name, problems }) => problems.map((text) => `${name}: ${text}`)).join('; ');
}

async function examine(
  name: ProcessName,
  { phase, ports }: StackState,
  token: string | undefined,
  warnings: string[],
): Promise<ComponentHealth[]> {
  if (name === 'supervisor') return [phase === 'running' ? health(name) : health(name, `is ${phase}`)];
  if (name === 'services') {
    const { healthy, services, warnings: found } = await probeServices(ports.gateway);
    warnings.push(...found);
    return [healthy ? health(name) : health(name, 'not all are healthy'), ...services];
  }
  await probeServer(name, ports, token);
  return [health(name)];
}

function health(name: string, ...problems: string[]): ComponentHealth {
  return { name, healthy: problems.length === 0, problems };
}
