import { LRUCache } from 'lru-cache';
import type { Forge, ForgeKind } from './forge';
import { ForgeError, REPO, type Api } from './http';

const ACCESS_MS = 60_000;

export function people(api: Api, kind: ForgeKind): Pick<Forge, 'account' | 'hasWriteAccess'> {
  let account: string | undefined;

  async function permits(username: string): Promise<boolean> {
    const route = `GET ${REPO}/collaborators/{username}/permission`;
    const found = await api.find<{ permission: string }>(route, { username });
    return ['owner', 'admin', 'write'].includes(found?.permission ?? '');
  }

  /** Gitea tells other users' permissions only to a repository's admins. */
  const onGitea = (username: string) =>
    permits(username).catch(async (error: unknown) => {
      if (!(error instanceof ForgeError && error.status === 403)) throw error;
      const assignees = await api.call<{ login: string }[]>(`GET ${REPO}/assignees`);
      return assignees.some(({ login }) => login.toLowerCase() === username);
    });

  const access = new LRUCache<string, boolean>({
    max: 1000,
    ttl: ACCESS_MS,
    ignoreFetchAbort: true,
    fetchMethod: (login) => (kind === 'gitea' ? onGitea(login) : permits(login)),
  });

  return {
    account: async () => (account ??= (await api.call<{ login: string }>('GET /user')).login),
    hasWriteAccess: async (login) => login !== '' && (await access.fetch(login.toLowerCase())) === true,
  };
}
