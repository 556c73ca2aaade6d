import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { RateLimitedError, type Headers } from './errors';

const [MINUTE_MS, HOUR_MS] = [60_000, 3600_000];

/** The routes that notify people, which is what GitHub means by creating content. */
const creation = /^POST .*\/(pulls|issues|comments|reviews)$|^PUT .*\/merge$/;

/** Takes `cost` out of a bucket that refills evenly, and returns how long to wait for it. */
function bucket(size: number, perMinute: number) {
  let fullAt = 0;
  return (cost: number, now: number) => {
    fullAt = Math.max(fullAt, now) + (cost * MINUTE_MS) / perMinute;
    return Math.max(0, fullAt - now - (size * MINUTE_MS) / perMinute);
  };
}

/**
 * Keeps under GitHub's secondary limits: 900 points a minute, at 1 for a read (even one that finds no change) and
 * 5 for a write, and 80 creations a minute and 500 an hour. Returns how long a request must wait.
 */
export function githubPace(): (route: string, now: number) => number {
  const [points, creations] = [bucket(250, 600), bucket(20, 55)];
  let created: number[] = [];
  return (route, now) => {
    const cost = route.startsWith('GET') ? 1 : 5;
    if (!creation.test(route)) return points(cost, now);
    created = created.filter((at) => at > now - HOUR_MS);
    // Comments stop first, so that a flood of them leaves room to open and to merge.
    const oldest = created.at(route.endsWith('/comments') ? -350 : -490);
    if (oldest !== undefined) throw new RateLimitedError(new Date(oldest + HOUR_MS));
    const waitMs = Math.max(points(cost, now), creations(1, now));
    created.push(now + waitMs);
    return waitMs;
  };
}

/** How long a refusal says to send nothing, if it is a rate limit's. `earlier` counts those just before it. */
export function backOffOf(status: number, headers: Headers, words: string, earlier: number) {
  const isSpent = String(headers['x-ratelimit-remaining']) === '0';
  const after = Number(headers['retry-after']) * 1000;
  if (status !== 429 && !(status === 403 && (isSpent || after >= 0 || /rate limit/i.test(words))))
    return undefined;
  // The reset is by the forge's clock.
  const now = Date.parse(String(headers.date)) || Date.now();
  const untilReset = isSpent ? Number(headers['x-ratelimit-reset']) * 1000 - now : NaN;
  const waitMs = [after, untilReset].find(Number.isFinite) ?? MINUTE_MS * 2 ** earlier;
  return Math.min(HOUR_MS, Math.max(1000, waitMs));
}

/** What a connection knows of its rate limits. */
export function rateLimits(pace?: ReturnType<typeof githubPace>) {
  let [notBefore, refusals] = [new Date(0), 0];
  function requireOpen(): void {
    if (notBefore > new Date()) throw new RateLimitedError(notBefore);
  }
  return {
    requireOpen,
    async wait(route: string): Promise<void> {
      requireOpen();
      const waitMs = pace?.(route, Date.now());
      if (waitMs) await sleep(waitMs);
    },
    /** Throws `RateLimitedError` if the answer is a limit's. */
    heed(status: number, headers: Headers, words = ''): void {
      const waitMs = backOffOf(status, headers, words, refusals);
      if (waitMs === undefined) return void (refusals = 0);
      // Requests that were under way together are one refusal.
      requireOpen();
      refusals++;
      throw new RateLimitedError((notBefore = new Date(Date.now() + waitMs)));
    },
  };
}

const byAccount = new LRUCache<string, ReturnType<typeof rateLimits>>({ max: 10_000 });

export const spenderOf = (api: string, account: string): string =>
  createHash('sha256').update(`${api} ${account}`).digest('hex');

/** A forge's limits are a token's or an installation's, so the connections that share one share these. */
export function limitsOf(spender: string, isPaced: boolean) {
  const limits = byAccount.get(spender) ?? rateLimits(isPaced ? githubPace() : undefined);
  byAccount.set(spender, limits);
  return limits;
}
