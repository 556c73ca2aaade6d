import { randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, readFile, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { reservePort } from '@steward/local-stack';
import { clientsOf } from './clients';
import { localModelEnv } from './local-model';
import { serviceProcess } from './processes';
import { cleanEnv } from './programs';
import { pathWithSandbox } from './sandbox';
import { startServers } from './servers';
import { until } from './until';

export interface StackOptions {
  /** Each service in a process of its own, with two runners that share no folder. */
  split?: boolean;
  /** Added to the services' environment. */
  env?: Record<string, string>;
  /** With the default embedding model, downloaded if need be, and ready when the stack is. Otherwise it is off. */
  localModel?: boolean;
  /** Another build to run. */
  dist?: string;
  /** Another home for the servers. */
  serversHome?: string;
}

export type Stack = Awaited<ReturnType<typeof startStack>>;

const START_TIMEOUT_MS = 240_000;

const keptFromRunners = {
  STEWARD_SERVICE_TOKEN: '',
  STEWARD_ADMIN_TOKEN: '',
  STEWARD_SECRET_KEY: '',
  STEWARD_MONGODB_URL: '',
};

const secret = () => randomBytes(24).toString('hex');
// The reservation keeps other stacks off the port while a test has its process down.
const freeAddress = async () => `127.0.0.1:${await reservePort()}`;

/** Each process's name, service and own settings. */
async function layOut(split: boolean, gateway: string): Promise<[string, string, Record<string, string>][]> {
  if (!split) return [['all', 'all', { STEWARD_LISTEN: gateway }]];
  const addresses = {
    STEWARD_GATEWAY_ADDRESS: gateway,
    STEWARD_TASK_ADDRESS: await freeAddress(),
    STEWARD_AGENT_REGISTRY_ADDRESS: await freeAddress(),
    STEWARD_LOCK_ADDRESS: await freeAddress(),
    STEWARD_MEMORY_ADDRESS: await freeAddress(),
    STEWARD_GIT_ADDRESS: await freeAddress(),
    STEWARD_GIT_HTTP_ADDRESS: await freeAddress(),
    STEWARD_RUNNER_ADDRESS: await freeAddress(),
  };
  const at = (address: string) => ({ ...addresses, STEWARD_LISTEN: address });
  return [
    ['gateway', 'gateway', at(gateway)],
    ['task', 'task', at(addresses.STEWARD_TASK_ADDRESS)],
    ['agent-registry', 'agent-registry', at(addresses.STEWARD_AGENT_REGISTRY_ADDRESS)],
    ['lock', 'lock', at(addresses.STEWARD_LOCK_ADDRESS)],
    ['memory', 'memory', at(addresses.STEWARD_MEMORY_ADDRESS)],
    [
      'git',
      'git',
      { ...at(addresses.STEWARD_GIT_ADDRESS), STEWARD_HTTP_LISTEN: addresses.STEWARD_GIT_HTTP_ADDRESS },
    ],
    ['runner-1', 'runner', at(addresses.STEWARD_RUNNER_ADDRESS)],
    ['runner-2', 'runner', at(await freeAddress())],
  ];
}

/** Starts the built services on real servers, in a temporary folder. */
export async function startStack({
  split = false,
  env = {},
  localModel,
  dist,
  serversHome,
}: StackOptions = {}) {
  const modelEnv = localModel && (await localModelEnv());
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'steward-test-')));
  const home = join(dir, 'home');
  await mkdir(home);
  const servers = await startServers(serversHome ?? join(dir, 'servers'));
  const [address, token] = [await freeAddress(), secret()];
  const shared = {
    ...cleanEnv(home),
    PATH: pathWithSandbox,
    ...servers.env,
    STEWARD_ADMIN_TOKEN: token,
    STEWARD_SERVICE_TOKEN: secret(),
    STEWARD_SECRET_KEY: secret(),
    ...(split && { STEWARD_RUNNER_TOKEN: secret() }),
    ...modelEnv,
    ...env,
  };
  const dataDir = (name: string) => join(dir, 'data', name);
  const layout = await layOut(split, address);
  const processFor = (name: string, service: string, own: Record<string, string>) =>
    serviceProcess(
      service,
      { ...shared, ...own, ...(service === 'runner' && keptFromRunners), STEWARD_DATA_DIR: dataDir(name) },
      join(dir, `${name}.log`),
      dist,
    );
  const processes = Object.fromEntries(layout.map((entry) => [entry[0], processFor(...entry)]));
  const all = Object.values(processes);
  const { closeClients, ...clients } = clientsOf({ dir, address, token });
  const logs = async () => (await Promise.all(all.map(({ logPath }) => readFile(logPath, 'utf8')))).join('');

  const stack = {
    ...clients,
    dir,
    address,
    token,
    servers,
    /** `all`, or when split: each service by its name, with `runner-1` and `runner-2`. */
    processes,
    dataDir,
    logs,

    /** Starts whichever processes are not running, and waits until the stack is healthy. */
    async start() {
      for (const each of all) each.start();
      const hasEnded = () => all.some((each) => !each.running());
      // One healthy answer is enough. On a busy machine a later check of a server may time out.
      async function settled() {
        if (hasEnded()) return true;
        const answer = await fetch(`http://${address}/healthz`);
        if (!answer.ok) throw new Error(await answer.text());
        return true;
      }
      try {
        await until('the stack is healthy', settled, START_TIMEOUT_MS);
        if (hasEnded()) throw new Error('one of its processes has ended');
      } catch (cause) {
        throw new Error(`the stack did not start:\n${await logs()}`, { cause });
      }
    },

    /** Starts one more process of a service of a split stack, and returns its own address. */
    async addReplica(service: string) {
      const [name, replica] = [`${service}-${all.length}`, await freeAddress()];
      all.push((processes[name] = processFor(name, service, { ...layout[0]![2], STEWARD_LISTEN: replica })));
      await stack.start();
      await until(`${name} has started`, async () =>
        (await readFile(processes[name]!.logPath, 'utf8')).includes('"started"'),
      );
      return replica;
    },

    async stop() {
      closeClients();
      // Runners go first, as they need the others to end their sessions.
      await Promise.all(
        Object.entries(processes).flatMap(([name, each]) => (name.startsWith('runner') ? each.stop() : [])),
      );
      await Promise.all(all.map((each) => each.stop()));
      await servers.stop();
      if (process.env.STEWARD_TEST_KEEP) console.log(`kept ${dir}`);
      else await rm(dir, { recursive: true, force: true });
    },
  };

  try {
    await stack.start();
    if (localModel)
      await until(
        'the model is ready',
        async () => (await stack.connect().getSearchStatus()).state === 'ready',
      );
  } catch (error) {
    await stack.stop();
    throw error;
  }
  return stack;
}
