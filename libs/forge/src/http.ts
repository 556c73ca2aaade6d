import { LRUCache } from 'lru-cache';

export class ForgeError extends Error {
  constructor(
    message: string,
    /** 0 if there was no answer. */
    readonly status: number,
    /** The forge's own words. */
    readonly words = '',
  ) {
    super(message);
  }
}

export class RateLimitedError extends ForgeError {
  constructor(readonly until: Date) {
    super(`the forge's rate limit is used up until ${until.toISOString()}`, 429);
  }
}

type Parameters = Record<string, unknown>;
type Headers = Record<string, string | number | undefined>;
interface Reply {
  data: unknown;
  headers: Headers;
}

interface ListOptions<T> {
  /** Names the list in a reply that is an object. */
  key?: string;
  /** The list ends before the first such item, and no further page is read. */
  until?: (item: T) => boolean;
}

export const REPO = '/repos/{owner}/{repo}';

/**
 * Routes are written as Octokit's, with `{owner}` and `{repo}` filled in. A GET is conditional, and GitHub does not
 * count one whose answer is the same as the last time, so keep its parameters steady. Never change what it returns.
 */
export interface Api {
  call<T>(route: string, parameters?: Parameters): Promise<T>;
  /** Undefined for a 404. */
  find<T>(route: string, parameters?: Parameters): Promise<T | undefined>;
  /** All pages. Items move between pages while they are read, so one that is missing may yet exist. */
  list<T>(route: string, parameters?: Parameters, options?: ListOptions<T>): Promise<T[]>;
}

const GITHUB_VERSION = '2022-11-28';
const TIMEOUT_MS = 60_000;
const CACHE_CHARACTERS = 48_000_000;
const MOST_PAGES = 200;
const DEFAULT_BACK_OFF_MS = 60_000;
const LONGEST_BACK_OFF_MS = 3600_000;

const advice: Record<number, string> = {
  401: 'Give the project a valid token: steward secret set FORGE_TOKEN --for forge',
  403: 'FORGE_TOKEN needs write access to the contents and the pull requests, and read access to checks.',
  404: 'Check that FORGE_TOKEN may see this repository.',
};

export function connectApi(
  baseUrl: string,
  token: string,
  repository: { owner: string; repo: string },
  pageSize: Record<string, number>,
): Api {
  // Few projects need it, so it is loaded late.
  const client = import('@octokit/core').then(
    ({ Octokit }) => new Octokit({ baseUrl, auth: token, userAgent: 'steward' }),
  );
  const known = new LRUCache<string, Reply>({
    maxSize: CACHE_CHARACTERS,
    sizeCalculation: (reply) => JSON.stringify(reply).length,
  });
  let notBefore = new Date(0);

  async function send(route: string, parameters: Parameters = {}): Promise<Reply> {
    if (notBefore > new Date()) throw new RateLimitedError(notBefore);
    const key = JSON.stringify([route, parameters]);
    const earlier = known.get(key);
    try {
      const reply: Reply = await (
        await client
      ).request(route, {
        ...(route.includes('{repo}') && repository),
        ...parameters,
        headers: {
          'x-github-api-version': GITHUB_VERSION,
          ...(earlier && { 'if-none-match': earlier.headers.etag }),
        },
        request: { signal: AbortSignal.timeout(TIMEOUT_MS) },
      });
      if (route.startsWith('GET') && reply.headers.etag) known.set(key, reply);
      return reply;
    } catch (error) {
      const { message, response } = error as Error & { response?: Reply & { status: number } };
      if (!response) throw new ForgeError(`${baseUrl} cannot be reached: ${message}`, 0);
      const { status, headers, data } = response;
      if (status === 304 && earlier) return earlier;
      const words = ((data as { message?: string } | undefined)?.message ?? message).slice(0, 500);
      const waitMs = backOffOf(status, headers, words);
      if (waitMs !== undefined) throw new RateLimitedError((notBefore = new Date(Date.now() + waitMs)));
      const asked = route.replace('{owner}/{repo}', `${repository.owner}/${repository.repo}`);
      const text = `${baseUrl} answered ${status} to ${asked}: ${words}`;
      throw new ForgeError([text, advice[status]].filter(Boolean).join('\n'), status, words);
    }
  }

  const call = async <T>(route: string, parameters?: Parameters) => (await send(route, parameters)).data as T;

  return {
    call,
    find: <T>(route: string, parameters?: Parameters) =>
      call<T>(route, parameters).catch((error: unknown) => {
        if (error instanceof ForgeError && error.status === 404) return undefined;
        throw error;
      }),

    async list<T>(route: string, parameters: Parameters = {}, { key, until }: ListOptions<T> = {}) {
      const items: T[] = [];
      let previous = '';
      for (let page = 1; page <= MOST_PAGES; page++) {
        const { data, headers } = await send(route, { ...parameters, ...pageSize, page });
        const found = ((key ? (data as Parameters)[key] : data) ?? []) as T[];
        // Some of Gitea's lists have no pages, and give everything each time.
        const first = JSON.stringify(found.slice(0, 1));
        if (found.length === 0 || (first === previous && found.length === items.length)) return items;
        previous = first;
        const end = until ? found.findIndex(until) : -1;
        items.push(...(end < 0 ? found : found.slice(0, end)));
        // A full page that has not changed is not sent again, so its links may predate the next page.
        const hasMore =
          Object.values(pageSize).includes(found.length) ||
          String(headers.link).includes('rel="next"') ||
          items.length < Number(headers['x-total-count']);
        if (end >= 0 || !hasMore) return items;
      }
      throw new ForgeError(`${baseUrl} has more than ${MOST_PAGES} pages for ${route}`, 0);
    },
  };
}

function backOffOf(status: number, headers: Headers, words: string): number | undefined {
  const isSpent = String(headers['x-ratelimit-remaining']) === '0';
  const after = Number(headers['retry-after']) * 1000;
  if (status !== 429 && !(status === 403 && (isSpent || after >= 0 || /rate limit/i.test(words))))
    return undefined;
  const untilReset = isSpent ? Number(headers['x-ratelimit-reset']) * 1000 - Date.now() : NaN;
  const waitMs = [after, untilReset].find(Number.isFinite) ?? DEFAULT_BACK_OFF_MS;
  return Math.min(LONGEST_BACK_OFF_MS, Math.max(1000, waitMs));
}
