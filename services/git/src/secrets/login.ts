import { createHash } from 'node:crypto';
import { InvalidInputError, UnavailableError } from '@steward/api';
import { ForgeError, locate, readAppKey, signInAsApp, type App } from '@steward/forge';
import type { Cipher, Config } from '@steward/service';
import { LRUCache } from 'lru-cache';
import type { ProjectRecord } from '../projects/project';
import { FORGE_APP_ID, FORGE_APP_KEY, FORGE_SSH_KEY, FORGE_TOKEN, forgeSecret, type Purpose } from './vault';

interface Login {
  user?: string;
  token?: string;
  sshKey?: string;
}

/** Fills in the deployment's own login, for an origin under `STEWARD_ORIGIN_URL` that was given none. */
export function withSharedLogin<L extends Login>(config: Config, origin: string, own: L): L {
  const prefix = config.get('STEWARD_ORIGIN_URL')?.replace(/(\.git|\/+)$/, '');
  if (!prefix || !origin.startsWith(prefix) || /\.\.|%/.test(origin)) return own;
  if (!prefix.endsWith(':') && !/^(\/.*|\.git|)$/.test(origin.slice(prefix.length))) return own;
  return {
    ...own,
    token: own.token ?? config.get('STEWARD_ORIGIN_TOKEN'),
    sshKey: own.sshKey ?? config.get('STEWARD_ORIGIN_SSH_KEY'),
  };
}

export function loginOf(config: Config, cipher: Cipher, project: ProjectRecord): Login {
  const [token, sshKey] = [FORGE_TOKEN, FORGE_SSH_KEY].map((name) => forgeSecret(cipher, project, name));
  return withSharedLogin(config, project.origin, { user: project.originUser, token, sshKey });
}

/** Each keeps its tokens. */
const apps = new LRUCache<string, App>({ max: 1000 });

/** The GitHub App that a project signs in as. It comes before a token. */
export function appOf(cipher: Cipher, project: ProjectRecord): App | undefined {
  const [id, key] = [FORGE_APP_ID, FORGE_APP_KEY].map((name) => forgeSecret(cipher, project, name));
  const address = id && key && locate(project.origin);
  if (!address) return undefined;
  const name = createHash('sha256')
    .update(JSON.stringify([address, id, key]))
    .digest('hex');
  const app = apps.get(name) ?? signInAsApp(address, id, key);
  apps.set(name, app);
  return app;
}

/** The login for a git command that starts now. */
export async function gitLoginOf(config: Config, cipher: Cipher, project: ProjectRecord): Promise<Login> {
  const app = /^https?:/.test(project.origin) && appOf(cipher, project);
  if (!app) return loginOf(config, cipher, project);
  try {
    return { token: await app.gitToken() };
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    throw new UnavailableError(error.message, { reason: 'origin_unreachable' });
  }
}

/** Refuses an App's id or key that could not work, and a key that a run could read. */
export function checkAppSecret({
  name,
  value,
  purposes,
}: {
  name: string;
  value: string;
  purposes: Purpose[];
}): void {
  if (name !== FORGE_APP_ID && name !== FORGE_APP_KEY) return;
  const refuse = (field: string, problem: string) => new InvalidInputError(`${name} ${problem}`, { field });
  if (purposes.some((purpose) => purpose !== 'forge'))
    throw refuse('purposes', 'is only for the forge, so that no gate or agent can act as the App.');
  if (name === FORGE_APP_ID && !/^[\w.]{1,64}$/.test(value.trim()))
    throw refuse('value', "must be the App's ID or its client ID.");
  if (name === FORGE_APP_KEY && !readAppKey(value))
    throw refuse('value', "must be the whole .pem file of one of the App's private keys.");
}
