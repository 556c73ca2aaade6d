import { attempt, openCache } from '@steward/folder';
import type { Context } from '../context';
import { linkFinding } from '../links/finding';
import { isIgnored } from '../pages/page';
import type { Found } from '../report';
import { isPlaceholder } from './addresses';
import { throttledRequester } from './hosts';
import { judge, type Verdict } from './judge';

export interface WebOptions {
  /** For each request. Defaults to 5 s. */
  timeoutMs?: number;
  /** Hosts, with or without a port, that may be private or loopback addresses. */
  allowedHosts?: string[];
}

export type WebChecker = (context: Context) => Promise<Found[]>;

const TRUSTED_MS = 3 * 24 * 3600_000;

/** Asks for each address once. Only one that was alive is remembered for later scans. */
export function webChecker(
  { timeoutMs = 5000, allowedHosts = [] }: WebOptions,
  cacheFolder?: string,
): WebChecker {
  const cache = openCache<number>(cacheFolder, `web/${allowedHosts.join(' ')}`);
  for (const [address, seenAt] of cache.entries)
    if (seenAt < Date.now() - TRUSTED_MS) cache.entries.delete(address);
  const ask = throttledRequester(timeoutMs, allowedHosts);
  const verdicts = new Map<string, Promise<Verdict>>();
  let isOnline = false;

  async function verdictOn(url: URL): Promise<Verdict> {
    if (cache.entries.has(url.href)) return { state: 'alive' };
    const verdict = await judge(url, async (next) => {
      const answer = await ask(next);
      isOnline ||= 'status' in answer;
      return answer;
    });
    if (verdict.state === 'alive') cache.entries.set(url.href, Date.now());
    return verdict;
  }

  return async ({ scanned, pages, ignores, unchecked, isGenerated }) => {
    const uses = scanned.flatMap((file) => {
      const page = pages.full(file);
      return (page?.webLinks ?? []).flatMap((link) => {
        const url = attempt(() => new URL(link.href ?? link.target, 'https://unused.invalid'));
        const isUnreadable = page?.onlyAscii && /[^ -~]/.test(link.target);
        if (
          !page ||
          isGenerated(file) ||
          !url ||
          isUnreadable ||
          isPlaceholder(url) ||
          isIgnored(page, link.line) ||
          ignores.target(link.target)
        )
          return [];
        url.hash = '';
        const pending = verdicts.get(url.href) ?? verdictOn(url);
        verdicts.set(url.href, pending);
        return pending.then((verdict) => ({ file, link, url, verdict }));
      });
    });
    const judged = await Promise.all(uses);
    // When all that is alive came from the cache, one is asked again to see whether the network is there.
    const witness = judged.find(({ verdict }) => verdict.state === 'alive');
    if (!isOnline && witness && judged.some(({ verdict }) => verdict.state === 'unreachable'))
      isOnline = 'status' in (await ask(witness.url));
    cache.save();

    return judged.flatMap(({ file, link, verdict }) => {
      const { line, target } = link;
      if (verdict.state === 'alive') return [];
      if (verdict.state === 'moved') {
        const fragment = /#.*/.exec(target)?.[0] ?? '';
        const fix =
          verdict.to.replace(
            /[()'|\\`]/g,
            (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
          ) + fragment;
        return linkFinding(
          'broken-external-link',
          file,
          link,
          `${target} has moved for good, to ${verdict.to}`,
          fix,
        );
      }
      const { state, reason } = verdict;
      if (state === 'broken' || (state === 'unreachable' && isOnline))
        return linkFinding('broken-external-link', file, link, `${target} is gone: ${reason}.`);
      unchecked.push({
        code: 'no-answer',
        file,
        line,
        target,
        reason: state === 'unreachable' ? `${reason}, or this machine is offline` : reason,
      });
      return [];
    });
  };
}
