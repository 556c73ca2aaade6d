import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { filesNamedBy, installationOf, programsNamedBy, wordsOf } from '@steward/process';
import type { AgentProgram } from '../contract';
import { findExecutable } from '../program/find';
import { providerTable } from '../providers/table';

/** The programs that may be started for an agent. */
export function programsOf({ provider, command = '', executable }: AgentProgram, env: NodeJS.ProcessEnv) {
  const { adapter, cli } = providerTable[provider];
  const own = executable ?? (cli && env[cli.variable]);
  const find = (name = '') => findExecutable(name, env.PATH ?? '') ?? [];
  return {
    chosen: [...wordsOf(command), own].flatMap(find),
    usual: [adapter?.program, cli?.program].flatMap(find),
  };
}

/** Each path that exists, with the links that lead to it and the packages installed with it. */
export function installations(paths: (string | undefined)[]): string[] {
  return paths.flatMap((path = '') => (isAbsolute(path) && existsSync(path) ? installationOf(path) : []));
}

/** The programs of the hooks and servers in the user's settings, and the files that the settings include. */
export function namedBySettings(value: unknown, home: string, key = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => namedBySettings(item, home, key));
  if (typeof value === 'object' && value !== null)
    return Object.entries(value).flatMap(([name, item]) => namedBySettings(item, home, name));
  if (typeof value !== 'string') return [];
  const text = value.replace(/(~|\$HOME|\$\{HOME\})(?=\/)/g, () => home);
  if (/^(command|args|notify)$/.test(key)) return programsNamedBy(text);
  if (key === 'apiKeyHelper') return filesNamedBy(text);
  if (/^(instructions|model_instructions_file|model_catalog_json|config_file)$/.test(key)) return [text];
  return [...text.matchAll(/\{file:(.+?)\}/g)].map(([, path = '']) => path);
}
