import { createHash } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { webServer } from '../web';
import { frontOf, type Protection } from './forge';
import { serveGit } from './git-http';
import { githubRepository } from './github-repository';
import { githubDescription } from './openapi';

const users = { 'token-of-writer': 'writer', 'token-of-reader': 'reader', 'token-of-acme': 'acme' };

function userOf({ headers }: IncomingMessage): string | undefined {
  const [scheme, value = ''] = headers.authorization?.split(' ') ?? [];
  return users[scheme === 'Basic' ? atob(value).split(':')[1]! : value];
}

/** A scripted GitHub Enterprise Server. Whatever departs from GitHub's description is noted in `faults`. */
export async function startGithub() {
  const dir = await mkdtemp(join(tmpdir(), 'steward-github-'));
  const operation = await githubDescription();
  const repositories = new Map<string, Awaited<ReturnType<typeof githubRepository>>>();
  const state = {
    faults: [] as string[],
    answers: [] as { status: number; url: string; at: number }[],
    /** While above 0, every request is refused, and told to wait for this long. */
    backOffMs: 0,
  };

  async function serveApi(user: string, request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url!, front.url);
    const at = Date.now();
    const send = (status: number, body?: object, headers = {}) => {
      state.answers.push({ status, url: url.pathname + url.search, at });
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(body));
    };
    if (state.backOffMs > 0) {
      const reset = Math.ceil((at + state.backOffMs) / 1000);
      const headers = { 'x-ratelimit-remaining': 0, 'x-ratelimit-reset': reset };
      send(403, { message: 'API rate limit exceeded' }, headers);
      return;
    }
    if (url.pathname === '/api/v3/user') {
      send(200, operation('GET /user').reply(200, { login: user }));
      return;
    }
    if (url.pathname === '/api/v3/meta') {
      send(200, operation('GET /meta').reply(200, {}));
      return;
    }

    const [, name = '', rest] = /^\/api\/v3\/repos\/acme\/([^/]+)(.*)/.exec(url.pathname) ?? [];
    for (const [route, answer] of Object.entries(repositories.get(name)?.routes ?? {})) {
      const pattern = route
        .replace(/\{(\w+_(?:number|id))\}/g, '(?<$1>\\d+)')
        .replace(/\{(\w+)\}/g, '(?<$1>[^/]+)');
      const match = new RegExp(`^${pattern}$`).exec(`${request.method} ${rest}`);
      if (!match) continue;
      const described = operation(route.replace(' ', ' /repos/{owner}/{repo}'));
      const body = JSON.parse((await text(request)) || 'null') ?? undefined;
      described.checkRequest(url.searchParams, body);
      const parts = Object.entries(match.groups ?? {}).map(([key, value]) => [
        key,
        decodeURIComponent(value),
      ]);
      const input = { user, ...Object.fromEntries([...parts, ...url.searchParams]), ...body };
      const [status, whole, isWhole] = await answer(input);

      const [size, page] = [Number(input.per_page ?? 30), Number(input.page ?? 1)];
      const given = Array.isArray(whole) ? whole.slice((page - 1) * size, page * size) : whole;
      url.searchParams.set('page', String(page + 1));
      const link = Array.isArray(whole) &&
        whole.length > page * size && { link: `<${url.href}>; rel="next"` };
      const reply = described.reply(status, given, isWhole);
      const etag = `"${createHash('sha1')
        .update(JSON.stringify(reply ?? ''))
        .digest('hex')}"`;
      if (status === 200 && request.headers['if-none-match'] === etag) send(304);
      else send(status, reply, { etag, ...link });
      return;
    }
    if (url.pathname.startsWith('/api/v3/')) throw new Error('there is no such route');
    send(404, { message: 'Not Found' });
  }

  const server = await webServer((request, response) => {
    const user = userOf(request);
    if (!user)
      return response
        .writeHead(401, { 'www-authenticate': 'Basic', 'content-type': 'application/json' })
        .end('{"message": "Bad credentials"}');
    const isApi = request.url!.startsWith('/api/');
    if (!isApi && user === 'reader' && request.url!.endsWith('git-receive-pack'))
      return response.writeHead(403).end();
    return (isApi ? serveApi(user, request, response) : serveGit(dir, user, request, response)).catch(
      (error) => {
        if (!request.readableAborted) state.faults.push(`${request.method} ${request.url}: ${error.message}`);
        response.writeHead(500).end();
      },
    );
  });
  const front = await frontOf(server.port);

  return {
    state,
    url: front.url,
    tokens: { writer: 'token-of-writer', reader: 'token-of-reader' },
    intercept: front.intercept,
    async repository(protection: Protection) {
      const name = `shop-${repositories.size + 1}`;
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
