import { createHash } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { webServer } from '../web';
import { frontOf, type Protection } from './forge';
import { serveGit } from './git-http';
import { githubAccounts, lackOf, type Caller } from './github-accounts';
import { render } from './github-authoring';
import { githubLimits, usageOf, type Answered } from './github-limits';
import { githubRepository } from './github-repository';
import type { Routes } from './github-state';
import { lfsServer } from './lfs-http';
import { githubDescription } from './openapi';

function matchOf(routes: Routes, asked: string) {
  for (const [route, answer] of Object.entries(routes)) {
    const pattern = route
      .replace(/\{(\w+_(?:number|id))\}/g, '(?<$1>\\d+)')
      .replace(/\{(\w+)\}/g, '(?<$1>[^/]+)');
    const match = new RegExp(`^${pattern}$`).exec(asked);
    const parts = Object.entries(match?.groups ?? {}).map(([key, value]) => [key, decodeURIComponent(value)]);
    if (match) return { route, answer, parts };
  }
  return undefined;
}

/** One page of a list, which may be the only list in an object. */
function pageOf(whole: object | undefined, size: number, page: number) {
  const key = ['check_runs', 'statuses'].find((name) => whole?.[name]);
  const list = key ? whole![key] : whole;
  if (!Array.isArray(list)) return { given: whole, hasMore: false };
  const items = list.slice((page - 1) * size, page * size);
  return {
    given: key ? { ...whole, total_count: list.length, [key]: items } : items,
    hasMore: list.length > page * size,
  };
}

/** A scripted GitHub Enterprise Server. Whatever departs from GitHub's description is noted in `faults`. */
export async function startGithub() {
  const dir = await mkdtemp(join(tmpdir(), 'steward-github-'));
  const operation = await githubDescription();
  const repositories = new Map<string, Awaited<ReturnType<typeof githubRepository>>>();
  const [accounts, lfs] = [githubAccounts(), lfsServer()];
  const state = {
    faults: [] as string[],
    answers: [] as Answered[],
    /** While above 0, every request is refused, and told to wait for this long. */
    backOffMs: 0,
    /** Requests for this route get an error, until `left` have. */
    outage: { route: '', left: 0 },
    /** Only the queries that read issues fail. */
    issuesFail: false,
    /** The URLs of the repositories in which git needs no token, as over SSH. */
    tokenless: new Set<string>(),
  };

  async function serveApi(caller: Caller, request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url!, front.url);
    const path = url.pathname.replace('/api/v3', '');
    const body = JSON.parse((await text(request)) || 'null') ?? undefined;
    // GitHub still answers under an owner's old name.
    const [, name = body?.variables?.repo ?? '', rest] =
      /^\/repos\/(?:acme|old-name)\/([^/]+)(.*)/.exec(path) ?? [];
    const own = matchOf(repositories.get(name)?.routes ?? {}, `${request.method} ${rest}`);
    const found = own ?? matchOf(accounts.routes, `${request.method} ${path}`);
    const route =
      own?.route.replace(' ', ' /repos/{owner}/{repo}') ?? found?.route ?? `${request.method} ${path}`;
    const described = found && operation(route);
    const [at, account] = [Date.now(), `${caller.login} ${name}`];
    const usage = usageOf(state.answers, account, at);
    const send = (status: number, reply?: object, headers = {}) => {
      const creates = status < 300 && described?.notifies === true;
      state.answers.push({ status, url: url.pathname + url.search, at, route, account, creates });
      const remaining = githubLimits.countedAnHour - usage.countedAnHour - Number(status !== 304);
      response.writeHead(status, {
        'content-type': 'application/json',
        'x-ratelimit-remaining': remaining,
        ...(caller.scopes && { 'x-oauth-scopes': caller.scopes }),
        ...headers,
      });
      return response.end(JSON.stringify(reply));
    };

    if (state.backOffMs > 0) {
      const headers = {
        'x-ratelimit-remaining': 0,
        'x-ratelimit-reset': Math.ceil((at + state.backOffMs) / 1000),
      };
      return send(403, { message: 'API rate limit exceeded' }, headers);
    }
    const failsIssues = state.issuesFail && path === '/api/graphql' && body.query.includes('issue(');
    if (failsIssues || (route === state.outage.route && state.outage.left-- > 0))
      return send(502, { message: 'Server Error' });
    for (const [limit, most] of Object.entries(githubLimits))
      if (usage[limit] >= most) throw new Error(`${account} has used up ${limit}`);
    if (route === 'POST /markdown') {
      operation(route).checkRequest(url.searchParams, body);
      return response.writeHead(200, { 'content-type': 'text/html' }).end(render(body.text));
    }
    if (path === '/api/graphql') return send(200, await repositories.get(name)!.graphql(body, caller.login));
    if (!found || !described) {
      if (path !== url.pathname && (!name || repositories.has(name)))
        throw new Error('there is no such route');
      return send(404, { message: 'Not Found' });
    }
    const lack = own && lackOf(caller, own.route);
    if (lack) {
      const message = `Resource not accessible by ${caller.login === accounts.app.login ? 'integration' : 'personal access token'}`;
      return send(403, { message }, { 'x-accepted-github-permissions': lack });
    }

    described.checkRequest(url.searchParams, body);
    const input = {
      user: caller.login,
      ...Object.fromEntries([...found.parts, ...url.searchParams]),
      ...body,
    };
    const [status, whole, isWhole] = await found.answer(input);
    const page = Number(input.page ?? 1);
    const { given, hasMore } = pageOf(whole, Math.min(100, Number(input.per_page ?? 30)), page);
    const reply = described.reply(status, given, isWhole);
    // GitHub's tags hold only for the token that they were given to.
    const etag = `"${createHash('sha1')
      .update(JSON.stringify([caller.token, reply]))
      .digest('hex')}"`;
    if (status === 200 && request.headers['if-none-match'] === etag) return send(304);
    const next = new URL(url);
    next.searchParams.set('page', String(page + 1));
    return send(status, reply, { etag, ...(hasMore && { link: `<${next.href}>; rel="next"` }) });
  }

  const server = await webServer((request, response) => {
    const isTokenless = [...state.tokenless].some((url) => `${front.url}${request.url}`.startsWith(url));
    const caller = isTokenless ? { login: 'writer', token: '' } : accounts.callerOf(request);
    if (!caller)
      return response
        .writeHead(401, { 'www-authenticate': 'Basic', 'content-type': 'application/json' })
        .end('{"message": "Bad credentials"}');
    const user = caller.login;
    if (request.url!.includes('/info/lfs/objects/')) return lfs.serve(user, request, response);
    const isApi = request.url!.startsWith('/api/');
    if (!isApi && user === 'reader' && request.url!.endsWith('git-receive-pack'))
      return response.writeHead(403).end();
    return (isApi ? serveApi(caller, request, response) : serveGit(dir, user, request, response)).catch(
      (error) => {
        if (!request.readableAborted) state.faults.push(`${request.method} ${request.url}: ${error.message}`);
        response.writeHead(500).end();
      },
    );
  });
  const front = await frontOf(server.port);

  return {
    state,
    app: accounts.app,
    largeFiles: lfs.objects,
    url: front.url,
    tokens: {
      /** Another for each repository, since projects that share a token pace each other. */
      get writer() {
        return `token-of-writer.${repositories.size}`;
      },
      reader: 'token-of-reader',
    },
    intercept: front.intercept,
    async repository(protection: Protection) {
      const name = `${protection.name ?? 'shop'}-${repositories.size + 1}`;
      const folder = join(dir, 'acme', `${name}.git`);
      const created = await githubRepository(folder, `${front.url}/acme/${name}`, protection);
      repositories.set(name, created);
      const remote = {
        dir: folder,
        url: `${front.url}/acme/${name}.git`,
        push: `http://acme:token-of-acme@${server.host}/acme/${name}.git`,
        onFirstPush: () => Promise.resolve(),
      };
      return { ...created.people, remote };
    },
    async stop() {
      front.close();
      server.close();
      await rm(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
