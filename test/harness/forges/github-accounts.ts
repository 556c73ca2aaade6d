import { createVerify, generateKeyPairSync, randomUUID, type KeyPairKeyObjectResult } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Routes } from './github-state';

export interface Caller {
  login: string;
  token: string;
  /** Of a classic token. */
  scopes?: string;
  /** Of an App or a fine-grained token. */
  permissions?: Record<string, string>;
}

const APP = { id: '424242', slug: 'steward-app' };
const ofTokens = {
  contents: 'write',
  pull_requests: 'write',
  issues: 'write',
  statuses: 'write',
  actions: 'write',
};

/** The permission that a path needs. The first that matches counts, and others need none. */
const needed: [RegExp, string][] = [
  [/\/check-runs/, 'checks'],
  [/\/status(es\/|$)/, 'statuses'],
  [/^\/actions/, 'actions'],
  [/\/protection$/, 'administration'],
  [/\/merge$|^\/(git|branches)/, 'contents'],
  [/^\/pulls|\/events$/, 'pull_requests'],
  [/^\/(issues|labels)/, 'issues'],
];

/** What a caller lacks for a route, as `X-Accepted-GitHub-Permissions` says it. */
export function lackOf({ permissions }: Caller, route: string): string | undefined {
  const [method, path] = route.split(' ') as [string, string];
  const [, name] = needed.find(([pattern]) => pattern.test(path)) ?? [];
  const level = method === 'GET' ? 'read' : 'write';
  return permissions && name && ![level, 'write'].includes(permissions[name]!)
    ? `${name}=${level}`
    : undefined;
}

/** `token-of-<login>` is a classic token, and `github_pat_of_<login>` a fine-grained one. There is one App. */
export function githubAccounts() {
  const issued = new Map<string, { until: number; repositories?: string[] }>();
  let keys: KeyPairKeyObjectResult | undefined;
  const keyPair = () => (keys ??= generateKeyPairSync('rsa', { modulusLength: 2048 }));
  const app = {
    id: APP.id,
    login: `${APP.slug}[bot]`,
    /** As GitHub gives it out. */
    key: () => keyPair().privateKey.export({ type: 'pkcs1', format: 'pem' }) as string,
    permissions: { ...ofTokens, checks: 'read', workflows: 'write' } as Record<string, string>,
    isInstalled: true,
    tokenLifeMs: 3600_000,
    issued,
  };

  function isAppsJwt(token: string): boolean {
    const [header, payload, signature] = token.split('.');
    if (
      !signature ||
      !createVerify('RSA-SHA256')
        .update(`${header}.${payload}`)
        .verify(keyPair().publicKey, signature, 'base64url')
    )
      return false;
    const { iss, iat, exp } = JSON.parse(Buffer.from(payload!, 'base64url').toString());
    const now = Date.now() / 1000;
    return String(iss) === APP.id && iat <= now && exp > now && exp <= now + 600;
  }

  function callerOf({ headers, url }: IncomingMessage): Caller | undefined {
    const [scheme, value = ''] = headers.authorization?.split(' ') ?? [];
    const token = scheme === 'Basic' ? atob(value).split(':')[1]! : value;
    if (/\/installation$|\/app\//.test(url!)) return isAppsJwt(token) ? { login: 'jwt', token } : undefined;
    const [, kind, login] = /^(token-of-|github_pat_of_)([^.]+)/.exec(token) ?? [];
    if (login)
      return {
        login,
        token,
        ...(kind === 'token-of-' ? { scopes: 'repo, workflow' } : { permissions: ofTokens }),
      };
    const { until = 0, repositories } = issued.get(token) ?? {};
    const [, name] = /\/acme\/([^/.?]+)/.exec(url!) ?? [];
    if (until < Date.now() || (name && repositories?.includes(name) === false)) return undefined;
    return { login: app.login, token, permissions: app.permissions };
  }

  /** By whole route. */
  const routes: Routes = {
    'GET /meta': () => [200, {}],
    'GET /user': ({ user }) =>
      user === app.login
        ? [403, { message: 'Resource not accessible by integration' }]
        : [200, { login: user }],
    'GET /repos/{owner}/{repo}/installation': () =>
      app.isInstalled
        ? [200, { id: 7, app_slug: APP.slug, account: null, permissions: app.permissions }]
        : [404],
    'POST /app/installations/{installation_id}/access_tokens'({ repositories }) {
      const [token, until] = [`ghs_${randomUUID()}`, Date.now() + app.tokenLifeMs];
      issued.set(token, { until, repositories });
      return [201, { token, expires_at: new Date(until).toISOString() }];
    },
  };
  return { app, callerOf, routes };
}
