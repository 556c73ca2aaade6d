import { LRUCache } from 'lru-cache';
import type { Forge } from './forge';
import { REPO, type Api } from './http';

/** The name of Steward's own commit status. `checks` and `rules` leave it out, so that it never waits for itself. */
export const OWN_STATUS = 'steward';

/** GitHub's limits. */
const COMMENT_LENGTH = 65_536;
const STATUS_LENGTH = 140;

interface Comment {
  id: number;
  body?: string;
  user: { login: string } | null;
}

const COMMENT = `${REPO}/issues/comments/{id}`;
const markerOf = (key: string) => `<!-- steward:${key} -->`;
const normal = (body = '') => body.replaceAll('\r\n', '\n').trim();

/** Whether a comment looks like one of `keepComment`'s. Anybody can write that, so it proves nothing. */
export const isMarked = (body: string): boolean => body.startsWith('<!-- steward:');

export function conversation(api: Api, account: Forge['account']): Pick<Forge, 'keepComment' | 'setStatus'> {
  const comments = new LRUCache<string, { id: number; body: string }>({ max: 5000 });
  const statuses = new LRUCache<string, string>({ max: 5000 });
  const underWay = new Map<string, Promise<unknown>>();

  function serially(key: string, work: () => Promise<void>): Promise<void> {
    const done = (underWay.get(key) ?? Promise.resolve()).then(work, work);
    underWay.set(key, done);
    return done.finally(() => underWay.get(key) === done && underWay.delete(key));
  }

  async function findOwn(number: number, marker: string): Promise<Comment | undefined> {
    const all = await api.list<Comment>(`GET ${REPO}/issues/{number}/comments`, { number });
    const marked = all.filter(({ body }) => body?.startsWith(marker));
    const login = marked.length > 0 && (await account());
    const [first, ...doubles] = marked.filter(({ user }) => user?.login === login);
    // A request that timed out may have been carried out after its repeat.
    for (const { id } of doubles) await api.find(`DELETE ${COMMENT}`, { id });
    return first;
  }

  return {
    keepComment(number, key, text) {
      const [marker, name] = [markerOf(key), `${number} ${key}`];
      const body = normal(`${marker}\n${text}`.slice(0, COMMENT_LENGTH).toWellFormed());
      const edit = async (old?: Pick<Comment, 'id' | 'body'>) =>
        !old || normal(old.body) === body ? old : api.find<Comment>(`PATCH ${COMMENT}`, { id: old.id, body });
      return serially(name, async () => {
        const known = comments.get(name);
        // If a request fails, nobody knows what the comment says.
        comments.delete(name);
        const { id } =
          (await edit(known)) ??
          (await edit(await findOwn(number, marker))) ??
          (await api.call<Comment>(`POST ${REPO}/issues/{number}/comments`, { number, body }));
        comments.set(name, { id, body });
      });
    },

    setStatus: (sha, { state, description, url }) =>
      serially(sha, async () => {
        // GitHub refuses characters of four bytes here.
        const line = description.replace(/[\u{10000}-\u{10ffff}]/gu, '').replace(/\s+/g, ' ');
        const short = line.length > STATUS_LENGTH ? `${line.slice(0, STATUS_LENGTH - 1)}…` : line;
        const status = { context: OWN_STATUS, state, description: short, target_url: url };
        if (statuses.get(sha) === JSON.stringify(status)) return;
        statuses.delete(sha);
        await api.call(`POST ${REPO}/statuses/{sha}`, { sha, ...status });
        statuses.set(sha, JSON.stringify(status));
      }),
  };
}
