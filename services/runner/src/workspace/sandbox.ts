import { existsSync, lstatSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { projectSettingsOf, providers } from '@steward/agent-client';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import { defaultHome } from '@steward/local-access';
import {
  ANY_HOST,
  findSandbox,
  installationOf,
  isWithin,
  programsNamedBy,
  SandboxError,
  type Sandbox,
} from '@steward/process';
import { storeBeside } from './checkout/large-files';
import { confine, homeOf, type Checkout } from './checkout/repository';
import type { Context, Machine } from '../host';
import type { LentCaches } from './packages/caches';
import { withPackages } from './packages/sandbox';

export interface SandboxNeeds {
  /** The objects folder of the clone that the checkout borrows from. */
  borrowed: string;
  /** Such as the slot's TMPDIR. */
  writable: string[];
  caches?: LentCaches;
}

type Settings = Pick<
  GetRunSettingsResponse,
  'sandbox' | 'localPaths' | 'allowHost' | 'allowRead' | 'allowWrite' | 'setup' | 'test' | 'env' | 'files'
> & { untrusted?: boolean };

let found: string | undefined;

/**
 * The sandbox for commands in a gate's checkout or a session's worktree, or undefined if the project has
 * none. Call it after the checkout is made and before anything runs there. Throws `SandboxError`.
 */
export async function sandboxFor(
  machine: Machine,
  settings: Settings,
  checkout: Checkout & { gitDir?: string },
  { borrowed, writable, caches }: SandboxNeeds,
): Promise<Sandbox | undefined> {
  const { path, privateDir, gitDir } = checkout;
  const common = await sandboxIn(machine, settings, homeOf(checkout), caches);
  if (!common) return undefined;
  const own = {
    writable: [path, ...(gitDir ? [gitDir, ...pinnedIn(gitDir)] : [])],
    readable: [borrowed, storeBeside(borrowed), ...(gitDir ? [join(gitDir, 'objects/info')] : [])],
  };
  const { program, hidden } = common;
  // A gate's git folder is thrown away unread. A session's is read, and may point anywhere.
  // That git may use no protocol, so it is spared the cost of a network of its own.
  const forGit = { ...own, program, hidden, writable: [...own.writable, privateDir], hosts: [ANY_HOST] };
  if (gitDir) confine(checkout, forGit);
  return widen(common, {
    writable: [...own.writable, ...writable],
    readable: [...own.readable, ...(gitDir ? [join(dirname(path), 'prompt.md')] : [])],
  });
}

/**
 * What all of a project's sandboxes have, with `home` as the home. With caches it can install packages.
 * Throws `SandboxError`.
 */
export async function sandboxIn(
  machine: Machine,
  settings: Settings,
  home: string,
  caches?: LentCaches,
): Promise<Sandbox | undefined> {
  if (!settings.sandbox) return undefined;
  const { allowHost, allowRead, allowWrite, localPaths, setup, test } = settings;
  // A change that lands in a local repository may turn a folder there into a link to anywhere.
  const staysInside = (path: string) =>
    existsSync(path) &&
    localPaths.every((top) => !isWithin(path, top) || isWithin(realpathSync(path), realpathSync(top)));
  const sandbox = {
    program: await requireSandbox(),
    writable: allowWrite.filter(staysInside),
    readable: [...allowRead.filter(staysInside), ...programsNamedBy(`${setup}\n${test}`)],
    hidden: [...stewardSecrets(machine), ...localPaths],
    home,
    hosts: allowHost,
    limits: machine.limits,
  };
  return caches ? withPackages(sandbox, settings, caches) : sandbox;
}

/** Where Steward keeps its tokens, its keys and every project's data. */
export function stewardSecrets(machine: Machine): string[] {
  const keyFiles = Object.entries(process.env).flatMap(([name, path = '']) =>
    /^STEWARD_\w+_(KEY|CREDS)_FILE$/.test(name) && path ? path : [],
  );
  return [dirname(dirname(machine.projects)), defaultHome(), ...keyFiles];
}

/** Adds to what a sandbox shows and may reach. */
export function widen(
  sandbox: Sandbox,
  more: Partial<Pick<Sandbox, 'writable' | 'readable' | 'hosts'>>,
): Sandbox {
  const both = (name: keyof typeof more) => [...(sandbox[name] ?? []), ...(more[name] ?? [])];
  return { ...sandbox, writable: both('writable'), readable: both('readable'), hosts: both('hosts') };
}

/** Adds what `steward` and an agent's tools need in a session. */
export function withGateway(
  { machine, runtime }: Context,
  sandbox: Sandbox | undefined,
): Sandbox | undefined {
  const hosts = [runtime.config.get('STEWARD_GATEWAY_ADDRESS')];
  return sandbox && widen(sandbox, { hosts, readable: [machine.bin, ...stewardFiles()] });
}

/** Lets commands work in a folder of the user's. Its git folder and its settings for agents stay as they are: a hook there would run outside. */
export function withDirectory(sandbox: Sandbox, directory: string, writable: string[]): Sandbox {
  // A link that an earlier session left would show what it leads to.
  const readable = ['.git', ...providers.flatMap(projectSettingsOf)]
    .map((name) => join(directory, name))
    .filter((path) => !lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
  return widen(sandbox, { writable: [directory, ...writable], readable });
}

/** Why this runner cannot make a sandbox, if it cannot. A failure is looked into again at each call. */
export async function sandboxProblem(): Promise<string | undefined> {
  if (found && existsSync(found)) return undefined;
  const search = await findSandbox();
  found = search.outcome === 'found' ? search.program : undefined;
  return search.outcome === 'found' ? undefined : search.problem;
}

/** Throws `SandboxError` unless this runner can make a sandbox. */
export async function requireSandbox(isForFork = false): Promise<string> {
  const problem = await sandboxProblem();
  if (found) return found;
  const wayOut = isForFork
    ? "A fork's change never runs without one."
    : 'To go on without one, run "steward project set --no-sandbox".';
  throw new SandboxError(`no sandbox can be made on the runner's machine: ${problem ?? ''}\n${wayOut}`);
}

/** A mount point cannot be swapped for a link, so the objects that the runner pushes are the session's own. */
function pinnedIn(gitDir: string): string[] {
  const objects = join(gitDir, 'objects');
  for (const name of ['info', 'pack']) mkdirSync(join(objects, name), { recursive: true });
  return [objects, join(objects, 'pack')];
}

/** What `steward` needs to run. */
function stewardFiles(): string[] {
  const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
  // Where Steward is itself a dependency, the packages that it needs lie beside it.
  return [
    ...['./', '../package.json', '../playbooks', '../node_modules'].map(here),
    ...installationOf(here('./')),
  ];
}
