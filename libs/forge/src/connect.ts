import { hostedApi, type Address } from './address';
import type { Forge, ForgeKind } from './forge';
import { gitea } from './gitea';
import { github } from './github';
import { connectApi, ForgeError } from './http';
import type { SignIn } from './sign-in';

/** Without `kind`, the server is asked which API it has. */
export async function connectForge(address: Address, signIn: SignIn, kind?: ForgeKind): Promise<Forge> {
  const [ofGithub, ofGitea] = [connectApi(address, signIn, 'github'), connectApi(address, signIn, 'gitea')];
  const known = typeof signIn === 'string' ? (kind ?? (hostedApi(address) && 'github')) : 'github';
  if (known) return known === 'github' ? github(ofGithub, address.owner) : gitea(ofGitea);

  if ((await ofGitea.find<{ version?: string }>('GET /version'))?.version) return gitea(ofGitea);
  if (await ofGithub.find('GET /meta')) return github(ofGithub, address.owner);
  throw new ForgeError(`${address.root} answers neither as GitHub nor as Gitea. Name it with --forge.`, 404);
}
