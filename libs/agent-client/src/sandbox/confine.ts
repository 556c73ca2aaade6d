import { mkdirSync, mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import {
  filesNamedBy,
  inheritedEnvironment,
  isWithin,
  programsNamedBy,
  type Sandbox,
} from '@steward/process';
import type { AgentProcess, AgentProgram } from '../contract';
import { loginVariables } from '../program/login';
import { providerTable } from '../providers/table';
import { installations, namedBySettings, programsOf } from './files';
import { addStandIn, type StandIns } from './folders';
import type { Needs } from './needs';
import { liesIn, realPath } from './paths';
import { asHosts, hostsNamedIn } from './services';
import { parseSettings, readText, withAssignments } from './settings';

const LARGEST_WRAPPER = 64 * 1024;

export interface Confined {
  process: AgentProcess;
  /** The hosts at which its model may be. None without a sandbox. */
  api: string[];
  /** Call it once no process is left. */
  release: () => Promise<void>;
}

/** Adds a program, its provider and stand-ins for its folders to the process's sandbox, if it has one. */
export async function confine(
  program: AgentProgram,
  given: AgentProcess,
  warn: (text: string) => void = () => undefined,
): Promise<Confined> {
  const { sandbox, storage } = given;
  if (!sandbox) return { process: given, api: [], release: () => Promise.resolve() };
  const env = { ...inheritedEnvironment(), ...loginVariables(program.provider, process.env), ...given.env };
  const home = env.HOME || homedir();
  const { chosen, usual } = programsOf(program, env);
  const needs = needsOf(program, { ...env, HOME: home }, chosen, sandbox.writable);

  mkdirSync(storage.scratch, { recursive: true, mode: 0o700 });
  const root = mkdtempSync(join(storage.scratch, 'folders-'));
  const more: StandIns = { mapped: {}, replaced: {}, readable: [], writable: [], env: {}, releases: [] };
  async function release(): Promise<void> {
    // What cannot be removed goes when the runner next starts.
    await Promise.allSettled(more.releases.splice(0).map(async (each) => await each()));
    await rm(root, { recursive: true, force: true }).catch(() => undefined);
  }
  try {
    for (const [index, folder] of needs.folders.filter(({ path }) => isAbsolute(path)).entries()) {
      const place = { home, own: join(root, String(index)), storage, warn };
      addStandIn(more, { ...folder, path: resolve(folder.path) }, place);
    }
  } catch (error) {
    await release();
    throw error;
  }

  const named = [...filesNamedBy(program.command ?? ''), ...namedBySettings(needs.settings, home)];
  const readable = installations([...chosen, ...usual, ...named, ...needs.readable, ...more.readable]);
  const confined: Sandbox = {
    ...sandbox,
    writable: [...sandbox.writable, ...more.writable],
    readable: [...(sandbox.readable ?? []), ...readable.filter((path) => !liesIn(path, storage.secret))],
    mapped: { ...sandbox.mapped, ...more.mapped },
    replaced: { ...sandbox.replaced, ...more.replaced },
    hosts: [...(sandbox.hosts ?? []), ...asHosts([...needs.api, ...needs.hosts])],
    unreported: needs.unreported,
  };
  // A switch that the user has set stays as it is.
  const switches = Object.entries(needs.env).filter(([name]) => env[name] === undefined);
  // The sandbox drops variables such as XDG_DATA_HOME, by which the program may find its stand-ins.
  const leadsToFolder = (path?: string) => path && needs.folders.some((it) => isWithin(it.path, path));
  const kept = Object.entries(sandbox.env ?? {})
    .filter(([name, value]) => value === undefined && leadsToFolder(env[name]))
    .map(([name]) => [name, env[name]] as const);
  const variables = {
    ...Object.fromEntries(kept),
    ...given.env,
    ...Object.fromEntries(switches),
    ...more.env,
  };
  return { process: { ...given, sandbox: confined, env: variables }, api: asHosts(needs.api), release };
}

/** What a sandbox must add for a script that works as an agent, with no protocol. */
export function scriptNeeds(command: string, env: NodeJS.ProcessEnv, secret: string[]) {
  return {
    readable: programsNamedBy(command).filter((path) => !liesIn(path, secret)),
    hosts: hostsNamedIn(withAssignments(command, env)),
  };
}

function needsOf(
  { provider, command = '', model }: AgentProgram,
  given: NodeJS.ProcessEnv & { HOME: string },
  programs: string[],
  writable: string[],
): Needs {
  const { needs } = providerTable[provider];
  let env = withAssignments(command, given);
  if (!needs) return { api: [], hosts: hostsNamedIn(env), folders: [], readable: [], settings: [], env: {} };

  const trusted = (file: string, largest?: number) =>
    isAbsolute(file) && !liesIn(file, writable) ? readText(realPath(file), largest) : undefined;
  // A wrapper picks another account by setting variables.
  for (const script of programs.map((file) => trusted(file, LARGEST_WRAPPER) ?? ''))
    if (/^#!.*sh\b/.test(script)) env = withAssignments(script, env);
  return needs({
    home: env.HOME || given.HOME,
    env,
    model,
    read: (file) => parseSettings(trusted(file), file),
  });
}
