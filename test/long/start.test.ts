import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readdir, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { freePort } from '@steward/process';
import { isAlive, repository, root, run, stewardBin, until } from '../harness';

const dir = await realpath(await mkdtemp(join(tmpdir(), "steward's start ")));
const home = join(dir, 'home');
// The machine's own environment says where the servers are installed.
const shell = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(STEWARD_(?!CACHE_DIR|EMBEDDINGS_LOCAL)|ACS_|INIT_CWD)/.test(name),
  ),
);
const env = { ...shell, STEWARD_HOME: home };

const steward = (...args: string[]) => run(process.execPath, [stewardBin, ...args], { cwd: dir, env });
const json = async (...args: string[]) => JSON.parse((await steward(...args, '--json')).stdout);

async function npmStart(...args: string[]) {
  const { status, stdout, stderr } = await run('npm', ['--prefix', root, 'start', '--', ...args], {
    cwd: dir,
    env,
  });
  if (status !== 0) throw new Error(`npm start exited with ${status}:\n${stdout}\n${stderr}`);
  return { stdout, stderr, suggested: [...stdout.matchAll(/^# .*\n(.*)$/gm)].map(([, line]) => line!) };
}

/** As a person would, in a shell that knows nothing of this stack. */
async function type(lines: string[]) {
  const results = [];
  for (const line of lines) results.push(await run('sh', ['-c', line], { cwd: dir, env: shell }));
  return results;
}

afterAll(async () => {
  await steward('down');
  await rm(dir, { recursive: true, force: true });
});

test('npm start refuses a login to another stack before it starts anything', async () => {
  const address = `http://127.0.0.1:${await freePort()}`;
  const own = await mkdtemp(join(dir, 'login-'));
  const options = { cwd: dir, env: { ...env, STEWARD_HOME: own } };
  async function startWith(login: string) {
    await writeFile(join(own, 'login.json'), login);
    return run('npm', ['--prefix', root, 'start'], options);
  }
  try {
    expect(await startWith(JSON.stringify({ address, token: 'any' }))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`you are logged in to ${address}`),
    });
    expect(await startWith('{')).toMatchObject({ status: 2, stderr: expect.stringContaining('is damaged') });
    expect(await readdir(own)).toEqual(['login.json']);
  } finally {
    await run(process.execPath, [stewardBin, 'down'], options);
  }
});

test('npm start lands the example, can be repeated, and suggests commands that work', async () => {
  await steward('up', '--detach', '--port', '0');
  const example = repository(join(home, 'example'));

  const first = await npmStart();
  const log = await example.git('log', '--format=%s');
  const second = await npmStart();

  expect(first.stderr).toMatch(/closed \(merged\) +Fix: Apply a discount/);
  expect(first.stdout).toMatch(/git log\n\w+ Print a receipt/);
  expect(log.split('\n')).toHaveLength(4);
  expect(await example.git('log', '--format=%s')).toBe(log);
  expect(await run(process.execPath, ['--test'], { cwd: example.dir })).toMatchObject({ status: 0 });
  expect(second.suggested).toEqual(first.suggested);

  expect(await type(first.suggested.slice(0, -1))).toMatchObject([
    { status: 0 },
    { status: 0 },
    { status: 0 },
  ]);
  const added = (await json('task', 'list')).find(({ title }) => title === 'Say thank you');
  expect(await json('task', 'wait', added.id, '--timeout', '100s')).toMatchObject([{ resolution: 'merged' }]);
});

test("npm start takes a repository relative to the caller's directory", async () => {
  const mine = repository(join(dir, 'mine'));
  await mine.init();
  await mine.commit({ 'README.md': 'Mine\n' });

  const { suggested } = await npmStart('mine', '--test', 'test -e README.md');

  expect(await json('project', 'show', '--project', 'mine')).toMatchObject({ path: mine.dir });
  expect((await type(suggested)).map(({ status }) => status)).toEqual([0, 0, 0, 0, 0]);
  expect(await json('status')).toMatchObject({ healthy: false, running: false });
});

test('up in the foreground follows the log, and an interrupt stops the stack', async () => {
  await steward('down');
  const up = spawn(process.execPath, [stewardBin, 'up'], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(up, 'exit');
  let said = '';
  up.stderr.on('data', (text) => (said += text));
  await until('it follows the log', () => /Ctrl-C[^]* info /.test(said));
  const { processes } = await json('status');

  expect(await steward('up')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('running already'),
  });
  up.kill('SIGINT');

  expect(await exited).toEqual([0, null]);
  expect(processes).toHaveLength(5);
  await until('its processes have ended', () => !processes.some(({ pid }) => isAlive(pid)));
});
