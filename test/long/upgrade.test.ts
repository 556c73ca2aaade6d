import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { programCache } from '@steward/process';
import { until } from '../harness';
import { bareOrigin, jsonCli } from '../harness/main-job';
import { cleanEnv, run, stewardBin, succeed } from '../harness/programs';
import { RELEASE, releaseDist } from '../harness/release';
import { readUnit, scriptedManager } from '../harness/service-manager';

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steward-upgrade-')));
// No socket's path would fit below this home.
const home = join(dir, `100% $deep ${'x'.repeat(80)}`);
const scratch = join(dir, 'scratch');
const env = { STEWARD_HOME: home, STEWARD_CACHE_DIR: dirname(programCache()) };
const steward = jsonCli(dir, env);
const attempt = (...args: string[]) =>
  run(process.execPath, [stewardBin, ...args], { cwd: dir, env: { ...cleanEnv(dir), ...env } });
// On a busy machine one check of a server may time out.
const status = () => until('the stack is healthy', () => steward('status'));
const supervisor = async () => (await status()).processes[0].pid;
const editState = (change: object) => {
  const path = join(home, 'run/state.json');
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...change }));
};

const exported: string[] = [];
const collector = createServer((request, response) => {
  exported.push(`${request.url} ${request.headers['content-type']}`);
  request.resume().on('end', () => response.end());
});

/** Its first session leaves a draft and waits to be stopped. A later one finishes only if the draft is there. */
const worker = `n=$STEWARD_TASK_TITLE; if [ -e $n.draft ]; then mv $n.draft $n; else touch $n.draft '${scratch}'/$n; sleep 600; fi`;
let origin: Awaited<ReturnType<typeof bareOrigin>>;

async function startTask(cli: typeof steward, title: string): Promise<string> {
  const { id } = await cli('task', 'create', '--title', title);
  await until('the task is in flight', () => existsSync(join(scratch, title)));
  return id;
}

async function landedFiles(id: string) {
  await until('the task is closed', async () => (await steward('show', id)).status === 'closed');
  return (await origin.git('ls-tree', '--name-only', 'main')).split('\n');
}

beforeAll(async () => {
  mkdirSync(scratch);
  origin = await bareOrigin(dir);
  await Promise.all([releaseDist(), once(collector.listen(0, '127.0.0.1'), 'listening')]);
}, 900_000);

afterAll(async () => {
  await attempt('down');
  collector.close();
  if (!process.env.STEWARD_TEST_KEEP) rmSync(dir, { recursive: true, force: true });
});

// These tests share one home, and each begins where the one before left off.

test("the CLI names the last release's stack, and the service's `up` restarts it with a task in flight", async () => {
  const old = jsonCli(dir, env, join(await releaseDist(), '../bin/steward.js'));
  const { address } = await old('up', '--detach', '--port', '0');
  await old('init', origin.dir, '--test', 'true');
  await old('agent', 'register', 'w', '--role', 'worker', '--command', worker);
  const id = await startTask(old, 'first');

  for (const command of [['task', 'list'], ['status']]) {
    const { stderr } = await attempt(...command);
    expect(stderr.match(/the running stack is [\d.]*\d.*steward up/g)).toEqual([
      expect.stringContaining(RELEASE.version),
    ]);
  }

  scriptedManager(join(dir, 'bin'), 'systemctl');
  const { file } = await jsonCli(dir, {
    ...env,
    PATH: `${join(dir, 'bin')}:${process.env.PATH}`,
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
  })('service', 'install');
  const unit = readUnit(file);
  const startUnit = () => succeed(...unit.start, { cwd: '/', env: { HOME: dir, ...unit.env } });
  await startUnit();

  const upgraded = await supervisor();
  await startUnit();
  expect(await supervisor()).toBe(upgraded);
  expect(await status()).toMatchObject({ address });
  expect(await attempt('task', 'list')).toMatchObject({ status: 0, stderr: '' });
  expect(await landedFiles(id)).toEqual(['README.md', 'first']);
  await until("the service's settings apply", () => exported.includes('/v1/traces application/x-protobuf'));
}, 400_000);

test("another build is restarted with its settings, and loses no work with Temporal's database", async () => {
  await jsonCli(dir, { ...env, PATH: `${join(dir, 'bin')}:${process.env.PATH}` })('service', 'uninstall');
  await steward('project', 'set', '--allow-write', scratch);
  const id = await startTask(steward, 'second');
  const { stackVersion } = await until('it says who calls', async () => (await status()).caller);
  editState({ build: { version: stackVersion, id: 'other' } });
  writeFileSync(join(home, 'servers/temporal/server-version'), '1.27.0');

  expect((await attempt('up', '--detach')).stderr).toContain('another build');
  exported.length = 0;

  expect(existsSync(join(home, 'servers/temporal.before/temporal.db'))).toBe(true);
  expect(await landedFiles(id)).toEqual(['README.md', 'first', 'second']);
  await until('the settings still apply', () => exported.length > 0);
}, 400_000);

test("in a deep home a gate can make a socket in TMPDIR, and cannot read the home's login", async () => {
  const [address, token] = ['address', 'token'].map((name) => readFileSync(join(home, name), 'utf8').trim());
  await steward('login', address!, '--token', token!);
  const listen = `const s = net.createServer().listen(process.env.TMPDIR + '/' + 's'.repeat(45), () => process.exit(+!fs.existsSync(s.address())))`;
  const gate = `node -e "${listen}" && ! cat '${home}/login.json'`;
  await steward('project', 'set', '--test', gate);

  expect(existsSync(join(home, 'login.json'))).toBe(true);
  expect(await attempt('project', 'check')).toMatchObject({ status: 0 });
  await steward('logout');
}, 200_000);

test('a later version is left running, and its data is not opened', async () => {
  const running = await supervisor();
  editState({ build: { version: '99.0.0', id: 'later' } });
  writeFileSync(join(home, 'version'), '99.0.0\n');

  expect((await attempt('up', '--detach')).stderr).toContain('Upgrade this command');
  expect(await supervisor()).toBe(running);

  await steward('down');
  for (const command of [['up', '--detach'], ['backup']])
    expect(await attempt(...command)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('is that of Steward 99.0.0'),
    });
}, 200_000);
