import { afterAll, expect, test } from '@jest/globals';
import { connect as connectNats } from '@nats-io/transport-node';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ensureServers, type Check, type StackStatus } from '@steward/local-stack';
import { identify, isRunning } from '@steward/process';
import { connect } from '@steward/sdk';
import { until } from '../harness';
import { bareOrigin } from '../harness/main-job';
import { cleanEnv, run, stewardBin } from '../harness/programs';
import { smallDisk } from '../harness/small-disk';

const root = mkdtempSync(join(tmpdir(), 'steward-local-'));
const home = join(root, 'my home');
const otherHome = join(root, 'other');
const { STEWARD_ADDRESS, STEWARD_TOKEN, ...ownEnvironment } = process.env;

function steward(command: string, inHome = home) {
  const args = [resolve('bin/steward.js'), ...command.split(' '), '--json'];
  const env = { ...ownEnvironment, STEWARD_HOME: inHome };
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((done) => {
    execFile(process.execPath, args, { cwd: root, env }, (error, stdout, stderr) =>
      done({ code: error ? error.code : 0, stdout, stderr }),
    );
  });
}

async function succeed(command: string) {
  const result = await steward(command);
  if (result.code !== 0) throw new Error(`steward ${command} failed: ${result.stderr}`);
  return JSON.parse(result.stdout);
}

const status = async (): Promise<StackStatus> => JSON.parse((await steward('status')).stdout);
const doctor = async (): Promise<Check[]> => JSON.parse((await steward('doctor')).stdout);
const pidOf = ({ processes }: StackStatus, name: string) =>
  processes.find((entry) => entry.name === name)?.pid;
const identities = ({ processes }: StackStatus) => processes.map(({ pid }) => identify(pid)!);
const tokenIds = async () => (await succeed('token list')).map(({ id }: { id: string }) => id);

async function statusWhen(condition: (current: StackStatus) => boolean) {
  for (;;) {
    const current = await status();
    if (condition(current)) return current;
    await sleep(300);
  }
}

afterAll(async () => {
  await Promise.all([steward('down'), steward('down', otherHome)]);
  rmSync(root, { recursive: true });
});

// These tests share one home, and each begins where the one before left off.
let stack: StackStatus;
let tokenId: string;

test('before the first start, nothing runs and doctor finds the servers', async () => {
  expect(await status()).toMatchObject({ healthy: false, processes: [] });
  expect((await steward('down')).code).toBe(0);
  expect(await doctor()).toContainEqual({
    name: 'mongodb',
    ok: true,
    fix: null,
    detail: expect.stringContaining('mongod'),
  });
});

test('two `up`s at once, and a third later, make one stack', async () => {
  const both = await Promise.all([succeed('up --detach --port 0'), succeed('up --detach --port 0')]);
  stack = await succeed('up --detach');

  expect(both).toEqual([stack, stack]);
  expect(stack.healthy).toBe(true);
  expect(stack.processes.map(({ name }) => name)).toEqual([
    'supervisor',
    'mongodb',
    'nats',
    'temporal',
    'services',
  ]);
  tokenId = (await succeed('token create --role reader')).id;
});

test('NATS, Temporal and its UI admit only a login, which is in no command line or log', async () => {
  const read = (path: string) => readFileSync(join(home, path), 'utf8').trim();
  const [ports, token, pass] = [JSON.parse(read('ports.json')), read('token'), read('keys/nats-password')];
  const nats = (login: object) => connectNats({ port: ports.nats, ...login }).then((it) => it.close());
  const temporal = async (login: object) =>
    run((await ensureServers()).temporal, ['workflow', 'list', '--tls=false'], {
      env: { ...cleanEnv(root), TEMPORAL_ADDRESS: `127.0.0.1:${ports.temporal}`, ...login },
    });
  const basic = (password: string) => ({ authorization: `Basic ${btoa(`me:${password}`)}` });
  const ui = async (headers: Record<string, string>) =>
    (await fetch(`${stack.temporalUiUrl}api/v1/namespaces/default/workflows`, { headers })).status;
  const refused = { status: 1, stderr: expect.stringContaining('admin token') };

  await expect(nats({})).rejects.toThrow(/authorization/i);
  await expect(nats({ user: 'steward', pass: token })).rejects.toThrow(/authorization/i);
  await nats({ user: 'steward', pass });
  expect(await temporal({})).toMatchObject(refused);
  expect(await temporal({ TEMPORAL_API_KEY: pass })).toMatchObject(refused);
  expect(await temporal({ TEMPORAL_API_KEY: token })).toMatchObject({ status: 0 });
  expect([await ui({}), await ui(basic('')), await ui(basic(pass)), await ui(basic(token))]).toEqual([
    401, 401, 401, 200,
  ]);
  expect(await ui({ ...basic(token), origin: 'http://127.0.0.1:3000' })).toBe(403);

  const logs = readdirSync(join(home, 'logs')).map((name) => read(`logs/${name}`));
  const commands = stack.processes.map(({ pid }) => readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
  expect([...logs, ...commands].filter((text) => text.includes(token) || text.includes(pass))).toEqual([]);
});

test('only the owner can read the token, and doctor notices if that changes', async () => {
  const token = join(home, 'token');
  expect(statSync(token).mode & 0o777).toBe(0o600);

  chmodSync(token, 0o644);

  expect(await doctor()).toContainEqual(
    expect.objectContaining({ name: 'home', ok: false, fix: `chmod go-rwx '${token}'` }),
  );
});

test('status names a frozen database', async () => {
  process.kill(pidOf(stack, 'mongodb')!, 'SIGSTOP');
  const frozen = await steward('status').finally(() => process.kill(pidOf(stack, 'mongodb')!, 'SIGCONT'));

  expect(frozen.code).toBe(3);
  expect(JSON.parse(frozen.stdout)).toMatchObject({
    healthy: false,
    components: expect.arrayContaining([
      { name: 'mongodb', healthy: false, problems: ['does not answer within 2s'] },
    ]),
  });
  await statusWhen(({ healthy }) => healthy);
});

test.each(['mongodb', 'nats', 'temporal', 'services'])('%s comes back after kill -9', async (name) => {
  const before = stack;
  const others = ({ processes }: StackStatus) => processes.filter((entry) => entry.name !== name);

  process.kill(pidOf(before, name)!, 'SIGKILL');
  stack = await statusWhen((current) => current.healthy && pidOf(current, name) !== pidOf(before, name));

  expect(others(stack)).toEqual(others(before));
  expect(await tokenIds()).toContain(tokenId);
});

test.each([
  ['the supervisor', 1],
  ['everything', 5],
])('`up` recovers after kill -9 of %s', async (_, count) => {
  const { address } = stack;
  const earlier = identities(stack);
  for (const { pid } of earlier.slice(0, count)) process.kill(pid, 'SIGKILL');

  stack = await succeed('up --detach');

  expect(stack).toMatchObject({ healthy: true, address });
  expect(earlier.filter(isRunning)).toEqual([]);
  expect(await tokenIds()).toContain(tokenId);
});

test('`down` leaves no process, and the data, address and token survive it', async () => {
  const { address } = stack;
  const earlier = identities(stack);
  const token = readFileSync(join(home, 'token'), 'utf8');

  await succeed('down');

  expect(earlier.filter(isRunning)).toEqual([]);
  expect((await steward('token list')).code).toBe(3);
  stack = await succeed('up --detach');
  expect(stack.address).toBe(address);
  expect(readFileSync(join(home, 'token'), 'utf8')).toBe(token);
  expect(await tokenIds()).toContain(tokenId);
});

test('`down` ends what a killed supervisor left', async () => {
  const earlier = identities(stack);
  process.kill(pidOf(stack, 'supervisor')!, 'SIGKILL');

  await succeed('down');

  expect(earlier.filter(isRunning)).toEqual([]);
});

test('a port that is taken is refused by number', async () => {
  const occupant = createServer().listen(0, '127.0.0.1');
  await once(occupant, 'listening');
  const { port } = occupant.address() as AddressInfo;

  const refused = await steward(`up --detach --port ${port}`, otherHome).finally(() => occupant.close());

  expect(refused.code).not.toBe(0);
  expect(refused.stderr).toContain(`port ${port} is in use`);
});

test('a server that cannot start is named, with its log, and nothing stays running', async () => {
  mkdirSync(join(otherHome, 'servers', 'temporal'), { recursive: true });
  writeFileSync(join(otherHome, 'servers', 'temporal', 'temporal.db'), 'damaged'.repeat(1000));

  const failed = await steward('up --detach --port 0', otherHome);

  expect(failed.code).not.toBe(0);
  expect(failed.stderr).toMatch(/temporal did not start.*temporal\.log.*not a database/s);
  expect(JSON.parse((await steward('status', otherHome)).stdout).processes).toEqual([]);
});

test('`serve` names a setting that is missing, and a service that does not exist', async () => {
  expect(await steward('serve gateway')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('STEWARD_LISTEN must be set'),
  });
  expect(await steward('serve tsak')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no service is called "tsak"'),
  });
});

test('Ctrl-C stops a stack that was started in the foreground', async () => {
  const foreground = spawn(process.execPath, [resolve('bin/steward.js'), 'up'], {
    env: { ...ownEnvironment, STEWARD_HOME: home },
    stdio: 'ignore',
  });
  const exit = once(foreground, 'exit');
  const running = identities(await statusWhen(({ healthy }) => healthy));

  foreground.kill('SIGINT');

  expect(await exit).toEqual([0, null]);
  expect(running.filter(isRunning)).toEqual([]);
});

test('a stack whose disk fills heals itself once there is room, and loses no task', async () => {
  const disk = await smallDisk(join(root, 'small'));
  const PATH = [...Object.values(await ensureServers()).map(dirname), process.env.PATH].join(':');
  const env = { ...cleanEnv(root), PATH, STEWARD_HOME: join(root, 'small/home') };
  const onDisk = (...args: string[]) =>
    run('nsenter', [...disk.enter, process.execPath, stewardBin, ...args], { env });
  const read = (path: string) => readFileSync(join(disk.path, 'home', path), 'utf8').trim();
  expect(await onDisk('up', '--detach', '--port', '0')).toMatchObject({ status: 0 });
  const client = connect({ address: read('address'), token: read('token') });
  try {
    const origin = await bareOrigin(mkdtempSync(join(root, 'project-')));
    await client.initProject({ source: origin.dir, test: 'true' });
    await client.registerAgent({ name: 'w', role: 'worker', command: 'touch "$STEWARD_TASK_TITLE"' });
    const natsIsOff = async () =>
      /NATS (cannot be reached|does not answer)/.test(
        await (await fetch(`http://${read('address')}/healthz`)).text(),
      );

    await disk.fill();
    const accepted: string[] = [];
    await until('NATS has run out of room', async () => {
      const title = `full-${accepted.length}`;
      await client.createTask({ title, requestId: title }).then(
        () => accepted.length < 3 && accepted.push(title),
        () => undefined,
      );
      await client.emitEvent({ type: 'custom.filling' }).catch(() => undefined);
      return natsIsOff();
    });
    await disk.free();

    await until('the stack is healthy', async () => (await onDisk('status')).status === 0);
    await client.createTask({ title: 'after' });
    const landed = async () => (await origin.git('ls-tree', '--name-only', 'main')).split('\n');
    await until('all have landed', async () => {
      const files = await landed();
      return [...accepted, 'after'].every((title) => files.includes(title));
    });
    expect(await landed()).toEqual(expect.arrayContaining([...accepted, 'after']));
  } catch (cause) {
    throw new Error((await onDisk('status')).stdout + read('logs/steward.log').slice(-8000), { cause });
  } finally {
    client.close();
    await onDisk('down');
    await disk.remove();
  }
}, 300_000);
