import { createHash } from 'node:crypto';
import type { Stored } from '@steward/secret-scan';
import type { Cipher, Config } from '@steward/service';
import type { Tip } from '../mirror/refs';
import { matchesAny } from '../origin/long-lived';
import { keepBranchOf, type ProjectRecord } from '../projects/project';
import type { Secrets } from '../scan/scanner';
import { FORGE_APP_ID, unseal } from './vault';

// Unlike the tokens that Steward issues, these have no shape to know them by.
const OF_THE_DEPLOYMENT = [
  'STEWARD_SECRET_KEY',
  'STEWARD_ADMIN_TOKEN',
  'STEWARD_SERVICE_TOKEN',
  'STEWARD_RUNNER_TOKEN',
  'STEWARD_NATS_TOKEN',
  'STEWARD_TEMPORAL_TOKEN',
  'STEWARD_ORIGIN_TOKEN',
  'STEWARD_ORIGIN_SSH_KEY',
] as const;
const MOST_BRANCHES = 20;

/** All that must not reach a project's origin. */
export function guardedSecrets(
  config: Config,
  cipher: Cipher,
  project: ProjectRecord,
  tips: ReadonlyMap<string, Tip>,
): Secrets {
  const { sealed, settings } = project;
  const globs = keepBranchOf(settings);
  const lasting = [settings.target, ...[...tips.keys()].filter((name) => matchesAny(globs, name))];
  return {
    digest: createHash('sha256')
      .update(sealed.map(({ value }) => value).join())
      .digest('hex'),
    key: `${config.get('STEWARD_SECRET_KEY')}/${project._id}`,
    published: [...new Set(lasting.flatMap((name) => tips.get(name)?.commit ?? []))].slice(0, MOST_BRANCHES),
    read: () => [
      // An App's id is public, and a number that any file may hold.
      ...sealed
        .filter(({ name }) => name !== FORGE_APP_ID)
        .map((item) => ({ ...item, content: unseal(cipher, project, item) })),
      ...OF_THE_DEPLOYMENT.filter((name) => config.has(name)).map((name): Stored => ({
        kind: 'secret',
        name,
        content: Buffer.from(config.get(name) ?? ''),
      })),
    ],
  };
}
