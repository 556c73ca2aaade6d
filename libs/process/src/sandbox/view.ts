import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { Limits } from './limits';
import { SYSTEM, systemSecrets, toolchains } from './paths';

/** Of two paths that overlap, the deeper one decides. Paths that do not exist are left out. */
export interface Sandbox {
  /** From `findSandbox`. */
  program: string;
  writable: string[];
  /** Besides the system and the toolchains. */
  readable?: string[];
  /** Kept out of sight even where the system or a toolchain would show it. */
  hidden: string[];
  /** A folder to show in place of the user's home. Without one, the home is empty and in memory. */
  home?: string;
  /** Files or folders to show writable at other paths, by those paths. A relative one is in the home. */
  mapped?: Record<string, string>;
  /** Likewise, but read-only. On macOS both work only in the home. */
  replaced?: Record<string, string>;
  /** What it may reach, as `parseHost` reads them, or `*` for the machine's whole network. */
  hosts?: string[];
  /** Hosts that are refused without a word, since a program is known to try them and do without. */
  unreported?: string[];
  limits?: Limits;
  /** In place of this process's variables, of which an undefined one is left out. A command's own come first. */
  env?: NodeJS.ProcessEnv;
  /** A folder to put first on the command's PATH. */
  bin?: string;
}

/** This machine cannot make a sandbox. No task and no change is at fault. */
export class SandboxError extends Error {
  override readonly name = 'SandboxError';
}

export type Mount =
  | { kind: 'readable' | 'writable' | 'hidden' | 'private'; path: string }
  | { kind: 'readable' | 'writable'; path: string; from: string }
  | { kind: 'link'; path: string; to: string };

const PRIVATE = ['/tmp', '/var/tmp', '/run'];

export function isWithin(path: string, folder: string): boolean {
  return (
    path === folder || (path.startsWith(folder) && (path[folder.length] === '/' || folder.endsWith('/')))
  );
}

export function realHome(homePath: string): string {
  return real(homePath)[0] ?? resolve(homePath);
}

/** What a sandbox's file system is made of, by real paths, parents first. */
export function viewOf(sandbox: Sandbox, env: NodeJS.ProcessEnv, homePath: string): Mount[] {
  const home = realHome(homePath);
  const hidden = [...systemSecrets(), ...sandbox.hidden].flatMap(real);
  const isHarmless = (path: string) =>
    ![home, ...PRIVATE].some((own) => isWithin(own, path)) && !hidden.some((it) => isWithin(path, it));
  const tools = toolchains(env, homePath).filter((path) => real(path).some(isHarmless));
  const { readable = [], writable } = sandbox;

  const mounts = new Map<string, Mount>();
  const add = (kind: Exclude<Mount['kind'], 'link'>, paths: string[]) => {
    for (const path of paths) mounts.set(path, { kind, path });
  };
  add('readable', [...SYSTEM, ...tools].flatMap(real));
  add('hidden', hidden);
  add('private', PRIVATE);
  // A user without a home has "/" for one.
  if (home !== '/') add('private', [home]);
  if (home !== '/' && sandbox.home) mounts.set(home, { kind: 'writable', path: home, from: sandbox.home });
  add('readable', readable.flatMap(real));
  add('writable', writable.flatMap(real));
  const places = Object.keys({ ...sandbox.mapped, ...sandbox.replaced }).filter((at) => isAbsolute(at));
  /** A link in a folder that is stood in for is not there to be followed. */
  function placeOf(at: string): string {
    const outer = places.find((it) => it !== at && isWithin(at, it));
    if (outer) return join(placeOf(outer), relative(outer, at));
    return isAbsolute(at) ? (real(at)[0] ?? at) : join(home, at);
  }
  for (const path of [...SYSTEM, ...tools, homePath, ...readable, ...writable, ...places]) {
    for (const link of linksOn(resolve(path))) mounts.set(link.path, link);
  }
  for (const [kind, map] of [
    ['writable', sandbox.mapped],
    ['readable', sandbox.replaced],
  ] as const) {
    for (const [at, source] of Object.entries(map ?? {})) {
      const path = placeOf(at);
      for (const from of real(source)) mounts.set(path, { kind, path, from });
    }
  }

  const view: Mount[] = [];
  for (const entry of [...mounts.values()].sort((a, b) => a.path.length - b.path.length)) {
    const around = view.findLast(({ path }) => isWithin(entry.path, path));
    if (belongsIn(around, entry)) view.push(entry);
  }
  return view;
}

function belongsIn(around: Mount | undefined, entry: Mount): boolean {
  if (!around || !('from' in around)) {
    // No mount point can be made in what is read-only.
    return 'from' in entry
      ? around?.kind !== 'readable' || existsSync(entry.path)
      : isNeeded(entry.kind, around?.kind);
  }
  // A folder that stands in for another shows nothing of that one, but may have its own version of a path.
  if (entry.kind === 'hidden') return false;
  const own = lstatOf(join(around.from, relative(around.path, entry.path)));
  if (around.kind === 'readable') return entry.kind !== 'link' && own?.isSymbolicLink() === false;
  return entry.kind !== 'link' || !own || own.isSymbolicLink();
}

function lstatOf(path: string) {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

function isNeeded(kind: Mount['kind'], around: Mount['kind'] | undefined): boolean {
  const isShown = around === 'readable' || around === 'writable';
  if (kind === 'hidden') return isShown;
  if (kind === 'link') return !isShown;
  return !(kind === 'readable' && around === 'readable');
}

function real(path: string): string[] {
  try {
    // Most do not exist, and an error for each would take longer than all the rest.
    return existsSync(path) ? [realpathSync.native(path)] : [];
  } catch {
    // What this user cannot reach, the sandbox cannot either.
    return [];
  }
}

/** The links that lead from this path to the real one. */
function linksOn(path: string): Mount[] {
  const [to] = real(path);
  if (to === undefined || to === path) return [];
  const at = join(realpathSync.native(dirname(path)), basename(path));
  const own: Mount[] = lstatSync(at).isSymbolicLink() ? [{ kind: 'link', path: at, to }] : [];
  return [...linksOn(dirname(path)), ...own];
}
