import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InvalidInputError, RefusedError } from '@steward/api';
import { inheritedEnvironment, onPath } from '@steward/process';
import { writeAtomically } from '../home/files';
import { createHome, layout } from '../home/layout';
import { stackSettings } from '../home/settings';
import { checkStart } from '../up';
import { launchd } from './launchd';
import type { Job, Manager } from './manager';
import { systemd } from './systemd';

/** These end with the terminal or the login, or are in the job itself. */
const NOT_KEPT = /^(PATH|TMPDIR|TERM|COLORTERM|NO_COLOR|RUN_TREE_.*)$/;
const OF_GIT = /^GIT_(SSH|SSH_COMMAND|CONFIG_GLOBAL)$/;

/** Has the user's service manager start the home's stack now and at each login. */
export async function installService(home: string, onProgress?: (message: string) => void) {
  const manager = await findManager();
  const job = jobFor(home);
  const [file, text] = [manager.fileOf(job.name), manager.render(job)];
  createHome(home);
  await checkStart(home, onProgress);

  // Settings may hold secrets, so they stay in the home, which no sandbox shows.
  const settings = await settingsToKeep();
  writeAtomically(layout(home).service, `${JSON.stringify(settings, null, 2)}\n`, { flush: true });
  const isNew = !existsSync(file);
  mkdirSync(dirname(file), { recursive: true });
  writeAtomically(file, text, { flush: true });
  await manager.enable(job.name).catch((error: unknown) => {
    if (isNew) for (const path of [file, layout(home).service]) rmSync(path);
    throw error;
  });
  onProgress?.(`Asking ${manager.name} to start the stack`);
  await manager.start(job.name).catch((cause: unknown) => {
    const advice = '`steward up` shows what stops the stack.';
    throw new Error(`${file} is installed, but ${(cause as Error).message}\n${advice}`, { cause });
  });
  return { manager: manager.name, file, settings: Object.keys(settings).sort() };
}

export async function uninstallService(home: string): Promise<{ removed: boolean }> {
  const name = nameOf(home);
  const manager = [launchd, systemd].find((it) => existsSync(it.fileOf(name)));
  // Without its file nothing starts, so a manager that does not answer is no obstacle.
  await manager?.disable(name).catch(() => undefined);
  if (manager) rmSync(manager.fileOf(name), { force: true });
  await manager?.reload?.().catch(() => undefined);
  rmSync(layout(home).service, { force: true });
  return { removed: manager !== undefined };
}

async function findManager(): Promise<Manager> {
  const refuse = (why: string) =>
    new RefusedError(`${why}\nHave your own start-up script run \`steward up --detach\` instead.`);
  const manager = [launchd, systemd].find(({ program }) => onPath(program).length > 0);
  if (!manager) throw refuse("neither systemd's systemctl nor launchd's launchctl is on PATH.");
  await manager.probe().catch((error: unknown) => {
    throw refuse(`${manager.name} has no user manager for this login. ${(error as Error).message}`);
  });
  return manager;
}

function nameOf(home: string): string {
  if (home === join(homedir(), '.local', 'share', 'steward')) return 'steward';
  return `steward-${createHash('sha256').update(home).digest('hex').slice(0, 8)}`;
}

function jobFor(home: string): Job {
  const steward = [process.execPath, fileURLToPath(new URL('../bin/steward.js', import.meta.url))];
  // npm and npx put a package's own tools on PATH, which gates must not find.
  const folders = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !/node_modules\/\.bin$|node-gyp-bin$/.test(folder));
  const env = {
    STEWARD_HOME: home,
    PATH: [...new Set([...folders, dirname(process.execPath)])].join(delimiter),
  };
  const unwritable = [...steward, ...Object.values(env)].find((text) => /\p{Cc}/u.test(text));
  if (unwritable)
    throw new InvalidInputError(`a service cannot have a control character in ${JSON.stringify(unwritable)}`);
  return {
    name: nameOf(home),
    start: [...steward, 'up', '--detach'],
    stop: [...steward, 'down'],
    env,
    log: join(layout(home).logs, 'service.log'),
  };
}

async function settingsToKeep(): Promise<NodeJS.ProcessEnv> {
  const { everyLoginVariable } = await import('@steward/agent-client/login');
  const inherited = Object.entries(inheritedEnvironment()).filter(([name]) => !NOT_KEPT.test(name));
  const others = Object.entries(process.env).filter(([name]) => OF_GIT.test(name));
  return {
    ...Object.fromEntries([...inherited, ...others]),
    ...everyLoginVariable(process.env),
    ...stackSettings(process.env),
  };
}
