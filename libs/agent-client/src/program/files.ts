import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, sep } from 'node:path';
import { filesNamedBy, installationOf, wordsOf } from '@steward/process';
import type { AgentProgram } from '../contract';
import { providerTable } from '../providers/table';
import { findExecutable } from './find';

/** What a sandbox must show for a program to run and be logged in. */
export interface ProgramFiles {
  /** The program, the packages installed with it, and its settings. */
  readable: string[];
  /** Its login and its conversations. Some may not exist yet. */
  folders: string[];
  /** Names of files in the home that hold part of its login, and that it replaces as it runs. */
  homeFiles: string[];
}

/** `given` is what the program's environment adds to the runner's. */
export function programFiles(
  { provider, command = '', executable }: AgentProgram,
  given: NodeJS.ProcessEnv,
): ProgramFiles {
  const { adapter, cli, ...traits } = providerTable[provider];
  const env = { ...process.env, ...given };
  const { folders = [], homeFiles = [], settings = [] } = traits.paths?.(env.HOME || homedir(), env) ?? {};
  const names = [adapter?.program, cli?.program, cli && env[cli.variable], executable, ...wordsOf(command)];
  const programs = names.flatMap((name = '') => findExecutable(name, env.PATH ?? '') ?? []);
  const needed = [
    ...programs,
    ...filesNamedBy(command),
    ...settings.flatMap((path = '') => (isAbsolute(path) && existsSync(path) ? path : [])),
  ];
  // The agent can write in these, and so could leave a link there to whatever it wants to see next time.
  const isInLogin = (path: string) => folders.some((folder) => path.startsWith(join(folder, sep)));
  return {
    readable: needed
      .map(installationOf)
      .filter((paths) => !paths.some(isInLogin))
      .flat(),
    folders: folders.filter((folder) => isAbsolute(folder)),
    homeFiles,
  };
}
