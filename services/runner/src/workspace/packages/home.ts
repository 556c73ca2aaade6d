import { accessSync, constants, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { mkdir, utimes, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join, relative } from 'node:path';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import { isWithin, type Sandbox } from '@steward/process';
import {
  isGeneralHost,
  PUBLIC_REGISTRIES,
  registriesInFile,
  registriesInVariables,
  shareableSettings,
  shareableVariables,
} from '@steward/registries';
import { clearPlace } from '../../host';
import { placeOf, seedCache, type LentCaches } from './caches';
import { INSTALLED, toolsFor, type SettingsFile } from './tools';

type Settings = Pick<GetRunSettingsResponse, 'env' | 'files'>;

const SEEDS = '.seeds';

/** A sandbox shows these as they are. */
const SYSTEM_SETTINGS = [
  ...['/etc/npmrc', '/usr/etc/npmrc', '/usr/local/etc/npmrc', '/etc/pip.conf', '/etc/xdg/pip/pip.conf'],
  ...['/etc/uv/uv.toml', '/etc/maven/settings.xml'],
];

/**
 * Lets a sandbox install packages: it reaches the project's registries, and its home gets the caches and the user's
 * settings. `user` is the runner's environment.
 */
export async function withPackages(
  sandbox: Sandbox & { home: string },
  settings: Settings,
  caches: LentCaches,
  user = process.env,
): Promise<Sandbox> {
  const usersHome = user.HOME || homedir();
  const inUsersHome = (path: string) => path.replace(/^(~|\$\{HOME\})(?=\/)/, () => usersHome);
  // macOS cannot mount the private home over the user's.
  const seenHome = process.platform === 'darwin' ? sandbox.home : usersHome;
  const { config, env: folders } = baseFolders(user, usersHome, seenHome);
  const tools = Object.values(toolsFor(user, config));

  const [mapped, replaced] = [{ ...sandbox.mapped }, { ...sandbox.replaced }];
  const readable = [...(sandbox.readable ?? [])];
  for (const cache of tools.flatMap((tool) => tool.caches ?? [])) {
    const place = (mapped[cache.at] = placeOf(caches, cache));
    const from = cache.seed && inUsersHome(cache.seed.from);
    if (!from || !existsSync(from)) continue;
    // The user's folder may be the very one that the cache is mounted over.
    replaced[join(SEEDS, cache.at)] = from;
    const shownAt = seenHome === usersHome ? join(usersHome, SEEDS, cache.at) : from;
    await seedCache(place, { from, shownAt }, cache.seed?.depth ?? 1);
  }

  const hosts = [
    ...[user, settings.env].flatMap(registriesInVariables),
    ...Object.entries(settings.files).flatMap(([path, content]) => registriesInFile(path, content)),
    ...SYSTEM_SETTINGS.filter(isFile).flatMap((path) => registriesInFile(path, readFileSync(path))),
  ];
  const files = { ...usersPythonPackages(usersHome) };
  for (const tool of tools) Object.assign(files, tool.files);
  for (const file of tools.flatMap((tool) => tool.settings ?? [])) {
    const content = readSettings(file, inUsersHome);
    if (!content) continue;
    const shared = shareableSettings(file.at, content);
    if (shared.text) files[file.at] = shared.text;
    hosts.push(...registriesInFile(file.at, content));
    readable.push(
      ...shared.files.map(inUsersHome).filter((path) => isAbsolute(path) && !isWithin(usersHome, path)),
    );
  }
  await writeFiles(sandbox.home, files);

  const env: NodeJS.ProcessEnv = { ...shareableVariables(user), ...folders };
  if (process.platform === 'linux') env.PYTHONUSERBASE = join(seenHome, INSTALLED);
  for (const [name, value] of tools.flatMap((tool) => Object.entries(tool.env ?? {})))
    env[name] = value?.replace(/^~(?=\/)/, () => seenHome);

  return {
    ...sandbox,
    mapped,
    replaced,
    readable,
    env: { ...env, ...sandbox.env },
    bin: join(seenHome, INSTALLED, 'bin'),
    hosts: [...PUBLIC_REGISTRIES, ...hosts.filter((host) => !isGeneralHost(host)), ...(sandbox.hosts ?? [])],
  };
}

/** The XDG variables for a sandbox. A folder outside the home could not be written to, or would not last. */
function baseFolders(user: NodeJS.ProcessEnv, usersHome: string, seenHome: string) {
  const env: NodeJS.ProcessEnv = { XDG_CACHE_HOME: undefined };
  for (const name of ['XDG_CONFIG_HOME', 'XDG_DATA_HOME', 'XDG_STATE_HOME']) {
    const path = user[name];
    env[name] = path && isWithin(path, usersHome) ? join(seenHome, relative(usersHome, path)) : undefined;
  }
  return { env, config: env.XDG_CONFIG_HOME ? relative(seenHome, env.XDG_CONFIG_HOME) : '.config' };
}

function readSettings({ at, from = [`~/${at}`] }: SettingsFile, locate: (path: string) => string) {
  const path = from.flatMap((it) => (it ? locate(it) : [])).find(isFile);
  return path === undefined ? undefined : readFileSync(path);
}

function isFile(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** `pip install --user` writes to a folder of the run's own, from which these lead on to what the user has installed. */
function usersPythonPackages(usersHome: string): Record<string, string> {
  const lib = join(usersHome, '.local/lib');
  const versions = existsSync(lib) ? readdirSync(lib).filter((name) => name.startsWith('python')) : [];
  return Object.fromEntries(
    versions.map((name) => [
      `${INSTALLED}/lib/${name}/site-packages/user.pth`,
      `import site; site.addsitedir(${JSON.stringify(join(lib, name, 'site-packages'))})\n`,
    ]),
  );
}

/** They are copies that a run may change. Their date of 1970 tells them from what a setup writes. */
async function writeFiles(home: string, files: Record<string, string>): Promise<void> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  for (const [path, text] of Object.entries(files)) {
    await clearPlace(home, path);
    await writeFile(join(home, path), text);
    await utimes(join(home, path), 0, 0);
  }
}
