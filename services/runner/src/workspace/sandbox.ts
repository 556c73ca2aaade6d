import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import { defaultHome } from '@steward/local-access';
import { findBubblewrap, type Sandbox } from '@steward/process';
import { storeBeside } from './checkout/large-files';
import { confine, homeOf, type Checkout } from './checkout/repository';
import type { Machine } from '../host';

/** This runner cannot make a sandbox. No task and no change is at fault. */
export class SandboxError extends Error {
  override readonly name = 'SandboxError';
}

export interface SandboxNeeds {
  /** The objects folder of the clone that the checkout borrows from. */
  borrowed: string;
  /** Such as the slot's TMPDIR and an agent's login. */
  writable: string[];
  /** Such as an agent's program. */
  readable?: string[];
}

type Settings = Pick<GetRunSettingsResponse, 'sandbox' | 'localPaths'>;

let found: string | undefined;

/**
 * The sandbox for commands in a gate's checkout or a session's worktree, or undefined if the project has
 * none. Call it after the checkout is made and before anything runs there. Throws `SandboxError`.
 */
export async function sandboxFor(
  machine: Machine,
  settings: Settings,
  checkout: Checkout & { gitDir?: string },
  { borrowed, writable, readable = [] }: SandboxNeeds,
): Promise<Sandbox | undefined> {
  if (!settings.sandbox) return undefined;
  const { path, privateDir, gitDir } = checkout;
  const own = {
    program: await requireBubblewrap(),
    writable: [path, ...(gitDir ? [gitDir, ...pinnedIn(gitDir)] : [])],
    readable: [borrowed, storeBeside(borrowed), ...(gitDir ? [join(gitDir, 'objects/info')] : [])],
    hidden: hiddenFrom(machine, settings),
  };
  // A gate's git folder is thrown away unread. A session's is read, and may point anywhere.
  if (gitDir) confine(checkout, { ...own, writable: [...own.writable, privateDir] });
  const forSessions = gitDir ? [join(dirname(path), 'prompt.md'), machine.bin, ...stewardFiles()] : [];
  return {
    ...own,
    writable: [...own.writable, ...writable],
    readable: [...own.readable, ...forSessions, ...readable],
    home: homeOf(checkout),
  };
}

/** As `sandboxFor`, for a command that has no checkout. It works in `folder`, and its home is beside that. */
export async function sandboxIn(
  machine: Machine,
  settings: Settings,
  folder: string,
): Promise<Sandbox | undefined> {
  if (!settings.sandbox) return undefined;
  return {
    program: await requireBubblewrap(),
    writable: [folder],
    hidden: hiddenFrom(machine, settings),
    home: join(dirname(folder), 'home'),
  };
}

function hiddenFrom(machine: Machine, { localPaths }: Settings): string[] {
  return [dirname(dirname(machine.projects)), defaultHome(), ...localPaths];
}

/** Throws `SandboxError` unless this runner can make a sandbox. A failure is looked into again at each call. */
export async function requireBubblewrap(): Promise<string> {
  if (found && existsSync(found)) return found;
  const search = await findBubblewrap();
  if (search.outcome === 'found') return (found = search.program);
  throw new SandboxError(
    `the project has --sandbox, and on the runner's machine ${search.problem} Or turn it off with "steward project set --no-sandbox".`,
  );
}

/** A mount point cannot be swapped for a link, so the objects that the runner pushes are the session's own. */
function pinnedIn(gitDir: string): string[] {
  const objects = join(gitDir, 'objects');
  for (const name of ['info', 'pack']) mkdirSync(join(objects, name), { recursive: true });
  return [objects, join(objects, 'pack')];
}

/** What `steward` needs to run. */
function stewardFiles(): string[] {
  return ['./', '../package.json', '../node_modules'].map((it) =>
    fileURLToPath(new URL(it, import.meta.url)),
  );
}
