import { createHash } from 'node:crypto';
import { InvalidInputError } from '@steward/api';
import type { Config } from '../config';

/** The tokens that one of Steward's own services holds. */
export interface OwnTokens {
  /** A runner has none, even in a process that it shares with the other services. */
  service?: string;
  runner: string;
}

export function ownTokens(config: Config, role: 'service' | 'runner'): OwnTokens {
  const service = role === 'service' ? config.get('STEWARD_SERVICE_TOKEN') : undefined;
  return { service, runner: runnerToken(config) };
}

/** Unless one is given, it is a hash of the services' token, from which that cannot be worked out. */
function runnerToken(config: Config): string {
  if (!config.has('STEWARD_RUNNER_TOKEN') && config.has('STEWARD_SERVICE_TOKEN'))
    return createHash('sha256')
      .update(`runner:${config.get('STEWARD_SERVICE_TOKEN')}`)
      .digest('hex');
  const token = config.get('STEWARD_RUNNER_TOKEN');
  for (const other of ['STEWARD_SERVICE_TOKEN', 'STEWARD_ADMIN_TOKEN', 'STEWARD_SECRET_KEY'] as const) {
    if (config.has(other) && config.get(other) === token)
      throw new InvalidInputError(
        `STEWARD_RUNNER_TOKEN must differ from ${other}, which no runner may have`,
        {
          field: 'STEWARD_RUNNER_TOKEN',
        },
      );
  }
  return token;
}

/** For a call to the service whose address is in `setting`. A runner is never sent the services' token. */
export function tokenFor({ service, runner }: OwnTokens, setting: string): string {
  return setting === 'STEWARD_RUNNER_ADDRESS' ? runner : (service ?? runner);
}
