/** What people can do to a repository's issues. Each acts as the owner unless `login` is given. */
export interface TestIssues {
  open(title: string, body: string, login?: string): Promise<number>;
  edit(
    number: number,
    edits: { title?: string; body?: string; state?: string },
    login?: string,
  ): Promise<unknown>;
  /** Somebody without write access does so through an issue template, or with a role for triage. */
  label(number: number, name: string, login?: string): Promise<unknown>;
  unlabel(number: number, name: string): Promise<unknown>;
  remove(number: number): Promise<unknown>;
  isOpen(number: number): Promise<boolean>;
}

type Call = (
  method: string,
  path: string,
  body?: object,
  as?: string,
) => Promise<{ id: number; number: number; state: string }>;

export function giteaIssues(api: Call, repo: string): TestIssues {
  const labels = new Map<string, number>();
  async function idOf(name: string) {
    if (!labels.has(name))
      labels.set(name, (await api('POST', `${repo}/labels`, { name, color: '#000000' })).id);
    return labels.get(name)!;
  }
  return {
    open: async (title, body, login) => (await api('POST', `${repo}/issues`, { title, body }, login)).number,
    edit: (number, edits, login) => api('PATCH', `${repo}/issues/${number}`, edits, login),
    async label(number, name, login) {
      const give = (permission: string) =>
        login && api('PUT', `${repo}/collaborators/${login}`, { permission });
      await give('write');
      await api('POST', `${repo}/issues/${number}/labels`, { labels: [await idOf(name)] }, login);
      await give('read');
    },
    unlabel: async (number, name) => api('DELETE', `${repo}/issues/${number}/labels/${await idOf(name)}`),
    remove: (number) => api('DELETE', `${repo}/issues/${number}`),
    isOpen: async (number) => (await api('GET', `${repo}/issues/${number}`)).state === 'open',
  };
}
