import { LRUCache } from 'lru-cache';
import { ForgeError, unless } from './errors';
import type { Forge, ForgeKind } from './forge';
import { REPO, type Api } from './http';

interface User {
  login: string;
}

interface Team {
  permission: string;
  units_map?: Record<string, string> | null;
}

const ACCESS_MS = 60_000;
const writes = (permission = '') => ['owner', 'admin', 'write'].includes(permission);

export function people(api: Api, kind: ForgeKind): Pick<Forge, 'account' | 'hasWriteAccess'> {
  let account: string | undefined;

  async function readAccount(): Promise<string> {
    if (typeof api.signIn !== 'string') return `${(await api.signIn.installation()).app_slug}[bot]`;
    // An App's token that was made elsewhere is no user's.
    if (kind === 'github' && api.signIn.startsWith('ghs_'))
      return (await api.graphql<{ viewer: User }>('{ viewer { login } }')).viewer.login;
    return (await api.call<User>('GET /user')).login;
  }

  async function permits(username: string): Promise<boolean> {
    const route = `GET ${REPO}/collaborators/{username}/permission`;
    return writes((await api.find<{ permission: string }>(route, { username }))?.permission);
  }

  /**
   * Gitea tells other users' permissions only to a repository's admins. Those who can be assigned are the writers,
   * and the members of teams that may do less.
   */
  async function isGiteaWriter(username: string): Promise<boolean> {
    const assignees = await api.call<User[]>(`GET ${REPO}/assignees`);
    if (!assignees.some(({ login }) => login.toLowerCase() === username)) return false;
    // A user's repository has no teams.
    const teams = (await api.call<Team[]>(`GET ${REPO}/teams`).catch(unless(405))) ?? [];
    const mayPush = ({ permission, units_map }: Team) =>
      ['owner', 'admin'].includes(permission) || writes(units_map?.['repo.code']);
    if (teams.every(mayPush)) return true;
    throw new ForgeError(
      `Gitea does not say whether ${username} may write, since a team of the repository may not. Make the user of FORGE_TOKEN an admin of the repository.`,
      403,
    );
  }

  const access = new LRUCache<string, boolean>({
    max: 1000,
    ttl: ACCESS_MS,
    ignoreFetchAbort: true,
    fetchMethod: async (login) =>
      kind === 'github'
        ? permits(login)
        : ((await permits(login).catch(unless(403))) ?? isGiteaWriter(login)),
  });

  return {
    account: async () => (account ??= await readAccount()),
    hasWriteAccess: async (login) => login !== '' && (await access.fetch(login.toLowerCase())) === true,
  };
}
