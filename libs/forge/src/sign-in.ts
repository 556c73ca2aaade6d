import { createPrivateKey } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { githubApi, type Address } from './address';
import { ForgeError, wordsOf, type Failure } from './errors';
import { rateLimits } from './limits';

export interface Installation {
  id: number;
  app_slug: string;
  permissions: Partial<Record<string, string>>;
}

/** A GitHub App, on one repository. */
export interface App {
  /** Stands for its installation, whose repositories share GitHub's limits. */
  account: string;
  installation(): Promise<Installation>;
  /** The same for most of its hour, since a conditional request is free only with the token that made the first. */
  apiToken(): Promise<string>;
  /** Has most of its hour left, since a push or a transfer of large files cannot be given another. */
  gitToken(): Promise<string>;
  /** The API has refused a token. Resolves when it is worth asking again. */
  recover(token: string): Promise<void>;
}

/** A token, or an App. */
export type SignIn = string | App;

const HOUR_MS = 3600_000;
const TIMEOUT_MS = 60_000;
/** A new token may take this long to reach all of GitHub's servers. */
const SPREAD_MS = 5000;

/** In the form that Octokit takes. Undefined unless it is an RSA private key. */
export function readAppKey(text: string): string | undefined {
  try {
    const key = createPrivateKey(text.replaceAll('\\n', '\n').trim());
    return key.asymmetricKeyType === 'rsa' ? String(key.export({ type: 'pkcs8', format: 'pem' })) : undefined;
  } catch {
    return undefined;
  }
}

/** `id` is the App's ID or its client ID. Its tokens are good for this one repository. */
export function signInAsApp(address: Address, id: string, key: string): App {
  const { owner, repo } = address;
  const baseUrl = githubApi(address);
  const limits = rateLimits();

  async function ask<T>(route: string, parameters: Record<string, unknown>): Promise<T> {
    const privateKey = readAppKey(key);
    if (!privateKey)
      throw new ForgeError("FORGE_APP_KEY is not an App's private key. Give its .pem file.", 401);
    limits.requireOpen();
    const [{ Octokit }, { createAppAuth }] = await Promise.all([
      import('@octokit/core'),
      import('@octokit/auth-app'),
    ]);
    const auth = { appId: /^\d+$/.test(id) ? Number(id) : id, privateKey };
    const octokit = new Octokit({ baseUrl, userAgent: 'steward', authStrategy: createAppAuth, auth });
    try {
      const request = { signal: AbortSignal.timeout(TIMEOUT_MS) };
      return (await octokit.request(route, { ...parameters, request })).data as T;
    } catch (error) {
      const [{ response }, words] = [error as Failure, wordsOf(error as Failure)];
      if (!response) throw new ForgeError(`${baseUrl} cannot be reached: ${words}`, 0);
      limits.heed(response.status, response.headers, words);
      const advice: Record<number, string> = {
        401: 'Check that FORGE_APP_ID and FORGE_APP_KEY belong to the same App.',
        404: `Check FORGE_APP_ID, and install the App on ${owner}/${repo}.`,
      };
      const text = `${baseUrl} answered ${response.status} to the sign-in of the App ${id}: ${words}`;
      // A 404 would pass for a missing branch or comment.
      throw new ForgeError([text, advice[response.status]].filter(Boolean).join('\n'), 401, words);
    }
  }

  const installation = () => ask<Installation>('GET /repos/{owner}/{repo}/installation', { owner, repo });

  async function issue() {
    const at = Date.now();
    // It is looked up each time, since installing the App again changes its number.
    const { token, expires_at } = await ask<{ token: string; expires_at: string }>(
      'POST /app/installations/{installation_id}/access_tokens',
      { installation_id: (await installation()).id, repositories: [repo] },
    );
    return { token, at, lifeMs: Math.min(HOUR_MS, Date.parse(expires_at) - at) };
  }

  /** Keeps a token for this share of its life. */
  function keeper(share: number) {
    let kept: Awaited<ReturnType<typeof issue>> | undefined;
    let coming: ReturnType<typeof issue> | undefined;
    return {
      kept: () => kept,
      drop: () => (kept = undefined),
      async token() {
        if (!kept || Date.now() > kept.at + kept.lifeMs * share)
          kept = await (coming ??= issue().finally(() => (coming = undefined)));
        return kept.token;
      },
    };
  }
  const [forApi, forGit] = [keeper(0.95), keeper(0.1)];

  return {
    account: `${id} ${owner.toLowerCase()}`,
    installation,
    apiToken: () => forApi.token(),
    gitToken: () => forGit.token(),
    async recover(token) {
      const kept = forApi.kept();
      if (kept?.token !== token) return;
      const leftMs = kept.at + SPREAD_MS - Date.now();
      if (leftMs > 0) return sleep(leftMs);
      forApi.drop();
      forGit.drop();
    },
  };
}
