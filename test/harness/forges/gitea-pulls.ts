import { repository } from '../repository';
import { until } from '../until';
import type { ForgeRepository, Pull } from './forge';

type Call = (method: string, path: string, body?: object, as?: string) => Promise<Record<string, never>>;

export const toPull = (it): Pull => ({
  ...it,
  url: it.html_url,
  state: it.merged ? 'merged' : it.state,
  branch: it.head.label,
  head: it.head.sha,
});

/** What people do to pull requests of their own. `dev` may write, and `reader` has the fork. */
export function giteaPulls(
  api: Call,
  name: string,
  target: string,
  folder: string,
  addressFor: (login: string) => string,
) {
  const repo = `/repos/acme/${name}`;
  const once = new Map<string, Promise<unknown>>();
  const first = (key: string, work: () => Promise<unknown>) =>
    once.get(key) ?? once.set(key, work()).get(key);

  async function idOf(label: string) {
    const made = (await first(label, () =>
      api('POST', `${repo}/labels`, { name: label, color: '#000000' }),
    )) as { id: number };
    return made.id;
  }

  /** Moves a branch from the repository to the fork. */
  async function toFork(branch: string, as: string) {
    await first('the fork', () => api('POST', `${repo}/forks`, {}, 'reader'));
    await repository(folder).git(
      '-c',
      'safe.directory=*',
      'push',
      '--quiet',
      '--force',
      addressFor('reader'),
      `${branch}:refs/heads/${as}`,
    );
    await api('DELETE', `${repo}/branches/${branch}`);
  }

  return {
    async openPull(
      branch,
      { fork = false, base = target, title = branch, login = fork ? 'reader' : 'dev' } = {},
    ) {
      if (fork) await toFork(branch, branch);
      else await first('the author', () => api('PUT', `${repo}/collaborators/dev`, { permission: 'write' }));
      const wanted = { head: fork ? `reader:${branch}` : branch, base, title };
      return toPull(await until('Gitea has the branch', () => api('POST', `${repo}/pulls`, wanted, login)));
    },
    pushToFork: (pull, branch) => toFork(branch, pull.branch),
    label: async ({ number }, label) =>
      api('POST', `${repo}/issues/${number}/labels`, { labels: [await idOf(label)] }),
    unlabel: async ({ number }, label) =>
      api('DELETE', `${repo}/issues/${number}/labels/${await idOf(label)}`),
    retarget: ({ number }, base) => api('PATCH', `${repo}/pulls/${number}`, { base }),
  } satisfies Partial<ForgeRepository>;
}
