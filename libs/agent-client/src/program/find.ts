import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { providers, type ProviderName } from '../contract';
import { providerTable } from '../providers/table';

interface Installation {
  provider: ProviderName;
  title: string;
  /** `needs_adapter`: the agent's own command is there, but not the program that speaks ACP for it. */
  state: 'installed' | 'needs_adapter' | 'not_installed';
  install: string;
}

/** Looks along a PATH, and starts nothing. */
export function findProviders(path: string): Installation[] {
  return providers.flatMap((provider) => {
    const { title, adapter, cli } = providerTable[provider];
    if (!adapter) return [];
    const lacking = cli && findExecutable(cli.program, path) ? 'needs_adapter' : 'not_installed';
    const state = findExecutable(adapter.program, path) ? 'installed' : lacking;
    return { provider, title, state, install: adapter.install };
  });
}

/** Relative places do not count: they would lie in the worktree, which the agent writes. */
export function findExecutable(name: string, path: string): string | undefined {
  const candidates = name.includes('/') ? [name] : path.split(delimiter).map((dir) => join(dir, name));
  return candidates.find((file) => isAbsolute(file) && isExecutable(file));
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
