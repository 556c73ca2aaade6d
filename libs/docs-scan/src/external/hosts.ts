import { setTimeout as sleep } from 'node:timers/promises';
import { parseRetryAfter } from '@steward/duration';
import pLimit, { type LimitFunction } from 'p-limit';
import { PRIVATE, request, TIMEOUT, type Answer } from './request';

const AT_ONCE = 32;
const AT_ONCE_FOR_A_HOST = 2;
const TRIES = 3;
const LONGEST_WAIT_MS = 30_000;
/** After this many links in a row that it refused or left unanswered, a host is left alone. */
const MOST_REFUSALS = 5;

interface Host {
  limit: LimitFunction;
  notBefore: number;
  refusals: number;
  last?: Answer;
}

/** Returns what asks for an address politely: HEAD and then GET, a few at a time, and no sooner than its host says. */
export function throttledRequester(timeoutMs: number, allowedHosts: string[]): (url: URL) => Promise<Answer> {
  const overall = pLimit(AT_ONCE);
  const hosts = new Map<string, Host>();

  async function ask(url: URL, host: Host): Promise<Answer> {
    if (host.last && host.refusals >= MOST_REFUSALS) return host.last;
    const isAllowed = allowedHosts.some(
      (name) => name.toLowerCase() === url.hostname || name.toLowerCase() === url.host,
    );
    for (let tries = 1, method = 'HEAD'; ; method = 'GET') {
      while (host.notBefore > Date.now()) await sleep(host.notBefore - Date.now());
      const answer = await overall(() => request(url, method, timeoutMs, isAllowed));
      const [status, failure] = 'status' in answer ? [answer.status] : [undefined, answer.failure];
      const asked = 'status' in answer ? parseRetryAfter(answer.retryAfter) : undefined;
      if (status === 429 || (status === 503 && asked !== undefined)) {
        const wait = asked ?? 1000 * tries;
        if (wait > LONGEST_WAIT_MS) host.refusals = MOST_REFUSALS;
        else if (tries++ < TRIES) {
          host.notBefore = Math.max(host.notBefore, Date.now() + wait);
          continue;
        }
      } else if (method === 'HEAD' && failure !== PRIVATE && (status ?? 400) >= 400) continue;
      if (status === 429 || status === 503 || failure === TIMEOUT)
        Object.assign(host, { refusals: host.refusals + 1, last: answer });
      else if (host.refusals < MOST_REFUSALS) host.refusals = 0;
      return answer;
    }
  }

  return (url) => {
    const host = hosts.get(url.host) ?? { limit: pLimit(AT_ONCE_FOR_A_HOST), notBefore: 0, refusals: 0 };
    hosts.set(url.host, host);
    return host.limit(() => ask(url, host));
  };
}
