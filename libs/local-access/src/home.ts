import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';

export interface LocalAccess {
  /** The gateway's `host:port`. */
  address: string;
  token: string;
}

/** `STEWARD_HOME`, else `steward` in the XDG data folder. */
export function defaultHome(): string {
  const { STEWARD_HOME, XDG_DATA_HOME = '' } = process.env;
  if (STEWARD_HOME) return resolve(STEWARD_HOME);
  return join(isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : join(homedir(), '.local', 'share'), 'steward');
}

/** Where the operator's MCP tool files are: `STEWARD_TOOLS_DIR`, else `tools` in the home. */
export function toolsFolder(home: string): string {
  const { STEWARD_TOOLS_DIR } = process.env;
  return STEWARD_TOOLS_DIR ? resolve(STEWARD_TOOLS_DIR) : resolve(home, 'tools');
}

/** How to call the home's stack as its admin. Undefined before `steward up` and after `steward down`. */
export function readLocalAccess(home: string): LocalAccess | undefined {
  const address = readIfPresent(join(home, 'address'));
  const token = address && readIfPresent(join(home, 'token'));
  return address && token ? { address, token } : undefined;
}

export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
