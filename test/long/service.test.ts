import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { ensureServers } from '@steward/local-stack';
import { onPath, programCache } from '@steward/process';
import { cleanEnv, root, run, succeed } from '../harness/programs';
import { readUnit, scriptedManager } from '../harness/service-manager';

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steward 100%h ${HOME} <&> ')));
const installed = join(dir, 'steward');
// The program's own path must be an odd one, and the rest can be links.
const copied = ['bin/steward.js', 'dist/cli.js', 'package.json'];
for (const name of copied) cpSync(join(root, name), join(installed, name));
for (const name of ['node_modules', ...readdirSync(join(root, 'dist')).map((it) => `dist/${it}`)])
  if (!copied.includes(name)) symlinkSync(join(root, name), join(installed, name));
const program = join(installed, 'bin/steward.js');
afterAll(() => rmSync(dir, { recursive: true }));

/** A user whose PATH has none of this machine's service managers. */
async function newUser() {
  const own = mkdtempSync(join(dir, 'user-'));
  const [bin, home] = [join(own, 'bin'), join(own, 'the "home"')];
  mkdirSync(bin);
  for (const path of [onPath('git')[0]!, ...Object.values(await ensureServers())])
    symlinkSync(path, join(bin, path.split('/').at(-1)!));
  const settings = {
    STEWARD_CACHE_DIR: dirname(programCache()),
    STEWARD_TOKEN: 'mine',
    OPENAI_API_KEY: 'hush',
  };
  const env = { ...cleanEnv(own), PATH: bin, STEWARD_HOME: home, ...settings };
  const steward = (...args: string[]) => run(process.execPath, [program, '--json', ...args], { env });
  return { own, bin, home, steward };
}

test("a systemd unit starts and stops this home's stack, and its secrets stay in the home", async () => {
  const { own, bin, home, steward } = await newUser();
  const calls = scriptedManager(bin, 'systemctl');

  const { file } = JSON.parse((await steward('service', 'install')).stdout);

  const [unit, name] = [readUnit(file), file.split('/').at(-1)];
  expect(dirname(file)).toBe(join(own, '.config/systemd/user'));
  expect(unit.start).toEqual([process.execPath, [program, 'up', '--detach']]);
  expect(unit.env).toEqual({ STEWARD_HOME: home, PATH: `${bin}:${dirname(process.execPath)}` });
  expect(await succeed(...unit.stop, { env: unit.env })).toContain('was not running');
  const kept = JSON.parse(readFileSync(join(home, 'service.json'), 'utf8'));
  expect([kept.OPENAI_API_KEY, kept.STEWARD_TOKEN]).toEqual(['hush', undefined]);
  expect(calls().slice(-2)).toEqual([`--user enable ${file}`, `--user start ${name}`]);

  expect(JSON.parse((await steward('service', 'uninstall')).stdout)).toEqual({ removed: true });
  expect(calls().slice(-2)).toEqual([`--user disable ${name}`, '--user daemon-reload']);
  expect([file, join(home, 'service.json')].filter(existsSync)).toEqual([]);
  expect(JSON.parse((await steward('service', 'uninstall')).stdout)).toEqual({ removed: false });
});

test('a launchd agent runs `up` at login, and keeps nothing alive', async () => {
  const { bin, home, steward } = await newUser();
  const calls = scriptedManager(bin, 'launchctl', '[ "$1" != bootout ]');
  const parse = 'import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))';

  const { file } = JSON.parse((await steward('service', 'install')).stdout);

  const plist = JSON.parse(await succeed('python3', ['-c', parse], { input: readFileSync(file, 'utf8') }));
  expect(plist).toMatchObject({
    ProgramArguments: [process.execPath, program, 'up', '--detach'],
    EnvironmentVariables: { STEWARD_HOME: home },
    RunAtLoad: true,
    AbandonProcessGroup: true,
  });
  expect(plist.KeepAlive).toBeUndefined();
  expect(calls().at(-1)).toBe(`bootstrap gui/${process.getuid!()} ${file}`);
  await steward('service', 'uninstall');
  expect(existsSync(file)).toBe(false);
});

test('with no user manager, or too old a git, it refuses by name and leaves no unit', async () => {
  const { own, bin, steward } = await newUser();
  const refusal = (words: RegExp) => ({ status: 1, stderr: expect.stringMatching(words) });

  expect(await steward('service', 'install')).toMatchObject(refusal(/neither systemd.*launchd/));
  scriptedManager(bin, 'systemctl', 'echo Failed to connect to bus >&2; exit 1');
  expect(await steward('service', 'install')).toMatchObject(refusal(/no user manager.*connect to bus/));

  scriptedManager(bin, 'systemctl');
  rmSync(join(bin, 'git'));
  writeFileSync(join(bin, 'git'), '#!/bin/sh\necho git version 2.9.5', { mode: 0o755 });
  for (const command of [
    ['service', 'install'],
    ['up', '--detach', '--port', '0'],
  ])
    expect(await steward(...command)).toMatchObject(refusal(/git 2.9.5 is too old. Install git 2.39/));
  expect(existsSync(join(own, '.config'))).toBe(false);
});
