import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import type { CommandOptions } from '@steward/process';
import type { Machine, Slot } from '../host';

/** All that `runCommand` needs but the command. */
export type Shell = Omit<CommandOptions, 'command'>;

/** A shell in `cwd`, with the project's environment and a slot. It masks the project's secrets and `token`. */
export function shellIn(
  machine: Machine,
  cwd: string,
  settings: GetRunSettingsResponse,
  slot: Slot,
  token?: string,
): Shell {
  const secrets = token ? [...settings.masked, token] : settings.masked;
  return { cwd, env: { ...settings.env, ...slot }, secrets, recordsDir: machine.processes };
}
