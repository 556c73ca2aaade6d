import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, relative } from 'node:path';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import { isWithin, type Sandbox } from '@steward/process';
import {
  isGeneralHost,
  mayHoldToken,
  PUBLIC_REGISTRIES,
  registriesInFile,
  registriesInVariables,
  shareableSettings,
  shareableVariables,
} from '@steward/registries';
import { placeOf, seedCache, type LentCaches } from './caches';
import { fillHome, readFirst, usersPythonPackages } from './home';
import { INSTALLED, toolsFor, type Tool } from './tools';

const SEEDS = '.seeds';

/** A sandbox shows these as they are. */
const SYSTEM_SETTINGS = [
  ...['/etc/npmrc', '/usr/etc/npmrc', '/usr/local/etc/npmrc', '/etc/pip.conf', '/etc/xdg/pip/pip.conf'],
  ...['/etc/uv/uv.toml', '/etc/maven/settings.xml'],
];

/** The user's home, and the path at which a command finds its own. Only on macOS do they differ. */
interface Homes {
  users: string;
  seen: string;
}

/**
 * Lets a sandbox install packages: it reaches the project's registries, and its home gets the caches and the user's
 * settings. `user` is the runner's environment. Untrusted code is not shown a setting that may hold a token.
 */
export async function withPackages(
  sandbox: Sandbox & { home: string },
  settings: Pick<GetRunSettingsResponse, 'env' | 'files'> & { untrusted?: boolean },
  lent: LentCaches,
  user = process.env,
): Promise<Sandbox> {
  const users = user.HOME || homedir();
  const homes = { users, seen: process.platform === 'darwin' ? sandbox.home : users };
  const folders = baseFolders(user, homes);
  const tools = Object.values(toolsFor(user, folders));
  const caches = await prepareCaches(tools, lent, homes);
  const carried = usersSettings(tools, homes);
  const shown = (texts: Record<string, string>) =>
    Object.fromEntries(
      Object.entries(texts).filter(([, text]) => !settings.untrusted || !mayHoldToken(text)),
    );

  // Some tools record where their cache is, and that must not differ from one checkout to the next.
  const locate = (text: string) =>
    text.replace(/~\/(\S+)/g, (_, path: string) => caches.links[path] ?? join(homes.seen, path));
  const env: NodeJS.ProcessEnv = { ...shown(shareableVariables(user)), ...folders.env };
  const files = { ...usersPythonPackages(users), ...shown(carried.files) };
  for (const tool of tools) {
    for (const [name, value] of Object.entries(tool.env ?? {})) env[name] = value && locate(value);
    for (const [path, text] of Object.entries(tool.files ?? {})) files[path] = locate(text);
  }
  await fillHome(sandbox.home, files, caches.links);

  const hosts = [
    ...carried.hosts,
    ...[user, settings.env].flatMap(registriesInVariables),
    ...Object.entries(settings.files).flatMap(([path, content]) => registriesInFile(path, content)),
    ...SYSTEM_SETTINGS.flatMap((path) => registriesInFile(path, readFirst([path]) ?? Buffer.alloc(0))),
  ];
  return {
    ...sandbox,
    writable: [...sandbox.writable, ...caches.writable],
    readable: [...(sandbox.readable ?? []), ...carried.readable],
    replaced: { ...sandbox.replaced, ...caches.seeds },
    env,
    bin: join(homes.seen, INSTALLED, 'bin'),
    hosts: [...PUBLIC_REGISTRIES, ...hosts.filter((host) => !isGeneralHost(host)), ...(sandbox.hosts ?? [])],
  };
}

const inUsersHome = ({ users }: Homes, path: string) => path.replace(/^(~|\$\{HOME\})(?=\/)/, () => users);

/** The XDG folders of a sandbox. One outside the home could not be written to, or would not last. */
function baseFolders(user: NodeJS.ProcessEnv, { users, seen }: Homes) {
  const env: NodeJS.ProcessEnv = {};
  const [config, cache] = ['CONFIG', 'CACHE', 'DATA', 'STATE'].map((kind) => {
    const path = user[`XDG_${kind}_HOME`];
    const inHome = path && isWithin(path, users) ? relative(users, path) : undefined;
    env[`XDG_${kind}_HOME`] = inHome && join(seen, inHome);
    return inHome || undefined;
  });
  return { env, config, cache };
}

/** The home gets links to its caches, since a mount for each would delay every command. */
async function prepareCaches(tools: Tool[], lent: LentCaches, homes: Homes) {
  const links: Record<string, string> = {};
  const seeds: Record<string, string> = {};
  const writable = new Set<string>();
  for (const cache of tools.flatMap((tool) => tool.caches ?? [])) {
    const { mounted, path } = placeOf(lent, cache);
    links[cache.at] = path;
    writable.add(mounted);
    const from = cache.seed && inUsersHome(homes, cache.seed.from);
    if (!from || !existsSync(from)) continue;
    // The user's folder may have the very path that the cache has in the sandbox.
    seeds[join(SEEDS, cache.at)] = from;
    const shownAt = homes.seen === homes.users ? join(homes.users, SEEDS, cache.at) : from;
    await seedCache(path, { from, shownAt }, cache.seed?.depth ?? 1);
  }
  return { links, seeds, writable };
}

function usersSettings(tools: Tool[], homes: Homes) {
  const files: Record<string, string> = {};
  const [hosts, named]: [string[], string[]] = [[], []];
  for (const { at, from = [`~/${at}`] } of tools.flatMap((tool) => tool.settings ?? [])) {
    const content = readFirst(from.flatMap((path) => (path ? inUsersHome(homes, path) : [])));
    if (!content) continue;
    const shared = shareableSettings(at, content);
    if (shared.text) files[at] = shared.text;
    hosts.push(...registriesInFile(at, content));
    named.push(...shared.files.map((path) => inUsersHome(homes, path)));
  }
  return { files, hosts, readable: named.filter((path) => isAbsolute(path) && !isWithin(homes.users, path)) };
}
