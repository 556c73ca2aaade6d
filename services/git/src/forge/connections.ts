import { UnavailableError } from '@steward/api';
import { connectForge, ForgeError, locate, type Forge, type SignIn } from '@steward/forge';
import type { Cipher, Config } from '@steward/service';
import type { ProjectRecord } from '../projects/project';
import { appOf, loginOf } from '../secrets/login';
import { FORGE_TOKEN } from '../secrets/vault';

/** Throws `UnavailableError`, with what to do, if the project has no forge that answers. */
export type Forges = (project: ProjectRecord) => Promise<Forge>;

/** A connection is kept, since it knows what has not changed and when the rate limit ends. */
export function forgeConnections(config: Config, cipher: Cipher): Forges {
  const open = new Map<string, { key: string; signIn: SignIn; forge: Promise<Forge> }>();
  return async (project) => {
    const { _id, origin, settings } = project;
    const address = locate(origin);
    const signIn = appOf(cipher, project) ?? loginOf(config, cipher, project).token;
    if (!address) throw unusable(`${origin} is not a repository on a forge`);
    if (!signIn)
      throw unusable(
        `the forge needs a token or a GitHub App. Run "steward secret set ${FORGE_TOKEN} --for forge", or set FORGE_APP_ID and FORGE_APP_KEY so.`,
      );
    // An HTTP client would quote it in its refusal.
    if (typeof signIn === 'string' && /[^!-~]/.test(signIn))
      throw unusable(`${FORGE_TOKEN} must be one word of ASCII. Set it again.`);

    const key = JSON.stringify([origin, settings.forge]);
    let connection = open.get(_id);
    if (connection?.key !== key || connection.signIn !== signIn) {
      open.set(_id, (connection = { key, signIn, forge: connectForge(address, signIn, settings.forge) }));
      connection.forge.catch(() => open.delete(_id));
    }
    return connection.forge.catch(rethrowAsUnavailable);
  };
}

const unusable = (message: string) => new UnavailableError(message, { reason: 'forge_unusable' });

export function rethrowAsUnavailable(error: unknown): never {
  throw error instanceof ForgeError ? unusable(error.message) : error;
}
