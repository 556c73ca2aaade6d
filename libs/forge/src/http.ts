import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { githubApi, type Address } from './address';
import { ForgeError, RateLimitedError, unless, wordsOf, type Failure, type Headers } from './errors';
import { limitsOf, spenderOf } from './limits';
import type { SignIn } from './sign-in';

export { ForgeError, RateLimitedError };

type Parameters = Record<string, unknown>;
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
  signIn: SignIn;
  /** Stands for the token or the installation whose limits it spends. */
  spender: string;
  /** How many requests so far have gone against an hourly limit. */
  counted(): number;
  call<T>(route: string, parameters?: Parameters): Promise<T>;
  /** As `call`, with the answer's headers. `isCached` says that the forge found no change. */
  send(route: string, parameters?: Parameters): Promise<Reply & { isCached?: boolean }>;
  /** GitHub only. The query may use `$owner` and `$repo`. With `mayLack`, what the repository lacks is null. */
  graphql<T>(query: string, variables?: Parameters, mayLack?: boolean): Promise<T>;
  /** Undefined for a 404. */
  find<T>(route: string, parameters?: Parameters): Promise<T | undefined>;
  /** All pages. Items move between pages while they are read, so one that is missing may yet exist. */
  list<T>(route: string, parameters?: Parameters, options?: ListOptions<T>): Promise<T[]>;
}

const GITHUB_VERSION = '2022-11-28';
const TIMEOUT_MS = 60_000;
const CACHE_CHARACTERS = 48_000_000;
const MOST_PAGES = 200;
const MOST_AT_ONCE = 4;

function adviceOf(signIn: SignIn, status: number, headers: Headers): string | undefined {
  const isApp = typeof signIn !== 'string';
  const who = isApp ? 'The App' : 'FORGE_TOKEN';
  const wanted = headers['x-accepted-github-permissions'];
  if (status === 401 && !isApp)
    return 'Give the project a valid token: steward secret set FORGE_TOKEN --for forge';
  if (status === 404) return `${who} may not see this, or it does not exist.`;
  if (status !== 403) return undefined;
  if (headers['x-github-sso']) return "Authorise FORGE_TOKEN for the organisation's single sign-on.";
  if (!isApp && signIn.startsWith('github_pat_') && String(wanted).includes('checks'))
    return 'A fine-grained token cannot be given the Checks permission. Sign in as a GitHub App, or use a classic token.';
  return wanted
    ? `${who} needs the permission ${wanted}.`
    : `${who} may lack a permission. "steward project check" lists them.`;
}

export function connectApi(address: Address, signIn: SignIn, kind: 'github' | 'gitea'): Api {
  const { root, ...repository } = address;
  const [baseUrl, pageSize] =
    kind === 'github' ? [githubApi(address), { per_page: 100 }] : [`${root}/api/v1`, { limit: 50 }];
  // Few projects need it, so it is loaded late.
  const client = import('@octokit/core').then(
    ({ Octokit }) => new Octokit({ baseUrl, userAgent: 'steward' }),
  );
  const known = new LRUCache<string, Reply>({
    maxSize: CACHE_CHARACTERS,
    sizeCalculation: (reply) => JSON.stringify(reply).length,
  });
  const spender = spenderOf(baseUrl, typeof signIn === 'string' ? signIn : signIn.account);
  const limits = limitsOf(spender, kind === 'github');
  let counted = 0;
  const inTurn = pLimit(MOST_AT_ONCE);

  async function attempt(route: string, parameters: Parameters, mayRepeat: boolean): ReturnType<Api['send']> {
    limits.requireOpen();
    const token = typeof signIn === 'string' ? signIn : await signIn.apiToken();
    const key = JSON.stringify([route, parameters]);
    const earlier = known.get(key);
    try {
      const reply: Reply = await (
        await client
      ).request(route, {
        ...(route.includes('{repo}') && repository),
        ...parameters,
        headers: {
          authorization: `token ${token}`,
          'x-github-api-version': GITHUB_VERSION,
          ...(earlier && { 'if-none-match': earlier.headers.etag }),
        },
        request: { signal: AbortSignal.timeout(TIMEOUT_MS) },
      });
      const { data, headers } = reply;
      limits.heed(200, headers);
      counted++;
      if (route.startsWith('GET') && headers.etag) known.set(key, { data, headers });
      return { data, headers };
    } catch (error) {
      const [{ response }, words] = [error as Failure, wordsOf(error as Failure)];
      if (!response) throw new ForgeError(`${baseUrl} cannot be reached: ${words}`, 0);
      const { status, headers } = response;
      if (status !== 304) counted++;
      limits.heed(status, headers, words);
      if (status === 304 && earlier) return { ...earlier, isCached: true };
      if (status === 401 && mayRepeat && typeof signIn !== 'string')
        return signIn.recover(token).then(() => attempt(route, parameters, false));
      const asked = route.replace('{owner}/{repo}', `${repository.owner}/${repository.repo}`);
      const text = `${baseUrl} answered ${status} to ${asked}: ${words}`;
      throw new ForgeError(
        [text, adviceOf(signIn, status, headers)].filter(Boolean).join('\n'),
        status,
        words,
      );
    }
  }

  async function send(route: string, parameters: Parameters = {}) {
    await limits.wait(route);
    return inTurn(() => attempt(route, parameters, true));
  }
  const call = async <T>(route: string, parameters?: Parameters) => (await send(route, parameters)).data as T;

  return {
    signIn,
    spender,
    counted: () => (kind === 'github' ? counted : 0),
    send,
    call,
    find: <T>(route: string, parameters?: Parameters) => call<T>(route, parameters).catch(unless(404)),

    async graphql<T>(query: string, variables?: Parameters, mayLack = false) {
      const route = `POST ${baseUrl.replace(/\/v3$/, '')}/graphql`;
      const { data, headers } = await send(route, { query, variables: { ...repository, ...variables } });
      const reply = data as { data: T; errors?: { type?: string; message: string; path?: unknown[] }[] };
      const error = reply.errors?.find(
        ({ type, path }) => !(mayLack && type === 'NOT_FOUND' && path?.length === 2),
      );
      if (!error) return reply.data;
      limits.heed(error.type === 'RATE_LIMITED' ? 429 : 200, headers);
      throw new ForgeError(`${baseUrl} refused a query: ${error.message}`, 422, error.message);
    },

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
