import { hostedApi, type Address } from './address';
import type { Forge, ForgeKind } from './forge';
import { gitea } from './gitea';
import { github } from './github';
import { connectApi, ForgeError } from './http';

/** Without `kind`, the server is asked which API it has. */
export async function connectForge(address: Address, token: string, kind?: ForgeKind): Promise<Forge> {
  const { root, ...repository } = address;
  const hosted = hostedApi(address);
  const ofGithub = connectApi(hosted ?? `${root}/api/v3`, token, repository, { per_page: 100 });
  const ofGitea = connectApi(`${root}/api/v1`, token, repository, { limit: 50 });
  if (kind) return kind === 'github' ? github(ofGithub, repository.owner) : gitea(ofGitea);

  if (!hosted && (await ofGitea.find<{ version?: string }>('GET /version'))?.version) return gitea(ofGitea);
  if (hosted ?? (await ofGithub.find('GET /meta'))) return github(ofGithub, repository.owner);
  throw new ForgeError(`${root} answers neither as GitHub nor as Gitea. Name it with --forge.`, 404);
}
