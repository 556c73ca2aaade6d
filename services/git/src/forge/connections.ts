import { UnavailableError } from '@steward/api';
import { connectForge, ForgeError, locate, type Forge } from '@steward/forge';
import type { Cipher, Config } from '@steward/service';
import type { ProjectRecord } from '../projects/project';
import { loginOf } from '../secrets/login';
import { FORGE_TOKEN } from '../secrets/vault';

/** Throws `UnavailableError`, with what to do, if the project has no forge that answers. */
export type Forges = (project: ProjectRecord) => Promise<Forge>;

/** A connection is kept, since it knows what has not changed and when the rate limit ends. */
export function forgeConnections(config: Config, cipher: Cipher): Forges {
  const open = new Map<string, { key: string; forge: Promise<Forge> }>();
  return async (project) => {
    const { _id, origin, settings } = project;
    const [address, token] = [locate(origin), loginOf(config, cipher, project).token];
    if (!address) throw unusable(`${origin} is not a repository on a forge`);
    if (!token)
      throw unusable(`pull requests need a token. Run "steward secret set ${FORGE_TOKEN} --for forge".`);
    // An HTTP client would quote it in its refusal.
    if (/[^!-~]/.test(token)) throw unusable(`${FORGE_TOKEN} must be one word of ASCII. Set it again.`);

    const key = JSON.stringify([origin, token, settings.forge]);
    let connection = open.get(_id);
    if (connection?.key !== key) {
      open.set(_id, (connection = { key, forge: connectForge(address, token, settings.forge) }));
      connection.forge.catch(() => open.delete(_id));
    }
    return connection.forge.catch(rethrowAsUnavailable);
  };
}

const unusable = (message: string) => new UnavailableError(message, { reason: 'forge_unusable' });

export function rethrowAsUnavailable(error: unknown): never {
  throw error instanceof ForgeError ? unusable(error.message) : error;
}
