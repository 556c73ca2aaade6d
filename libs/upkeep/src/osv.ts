import type { Advisory, Package, Severity } from './managers/manager';
import { askEach } from './tools';

interface Vulnerability {
  id: string;
  aliases?: string[];
  summary?: string;
  details?: string;
  published?: string;
  withdrawn?: string;
  database_specific?: { severity?: string };
  affected?: {
    package?: { name: string };
    ranges?: { type: string; events: { fixed?: string }[] }[];
    database_specific?: { informational?: string | null };
  }[];
}

interface Page {
  vulns?: Vulnerability[];
  next_page_token?: string;
}

export const SEVERITIES: Severity[] = ['low', 'moderate', 'high', 'critical'];

const BATCH = 1000;
const TIMEOUT_MS = 120_000;

/** Asks a service with the API of osv.dev. It is told the packages' names and versions. */
export async function askOsv(url: string, ecosystem: string, packages: Package[]): Promise<Advisory[]> {
  // Node's own fetch ignores the variables that name a proxy, which is also the only way out of macOS's sandbox.
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent();

  async function post<Answer>(path: string, body: object): Promise<Answer> {
    try {
      const response = await fetch(`${url.replace(/\/$/, '')}/v1/${path}`, {
        dispatcher,
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (!response.ok) throw new Error(`status ${response.status}`);
      return (await response.json()) as Answer;
    } catch (error) {
      const { message } = ((error as Error).cause ?? error) as Error;
      throw new Error(`the advisory service ${url} gave no answer: ${message}`, { cause: error });
    }
  }
  const queryOf = ({ name, version }: Package) => ({ package: { ecosystem, name }, version });

  // A batch gives only ids, so each package that has any is asked about again.
  const affected: Package[] = [];
  for (let at = 0; at < packages.length; at += BATCH) {
    const batch = packages.slice(at, at + BATCH);
    const { results } = await post<{ results?: Page[] }>('querybatch', { queries: batch.map(queryOf) });
    if (results?.length !== batch.length)
      throw new Error(`the advisory service ${url} did not answer for every package`);
    affected.push(
      ...batch.filter((_, index) => results[index]?.vulns?.length ?? results[index]?.next_page_token),
    );
  }
  const advisories = await askEach(affected, async (it) => {
    const found: Vulnerability[] = [];
    let page: Page = {};
    do {
      page = await post<Page>('query', { ...queryOf(it), page_token: page.next_page_token });
      found.push(...(page.vulns ?? []));
    } while (page.next_page_token);
    return toAdvisories(it, found);
  });
  return advisories.flat();
}

/** Several databases describe one fault. The first to do so names it, and any of them may rate it. */
export function toAdvisories({ name, version }: Package, found: Vulnerability[]): Advisory[] {
  const timeOf = ({ published = '' }: Vulnerability) => Date.parse(published) || 0;
  const namesOf = ({ id, aliases = [] }: Vulnerability) => [id, ...aliases];
  const all = found
    .filter(({ withdrawn }) => !withdrawn)
    .sort((a, b) => timeOf(a) - timeOf(b) || a.id.localeCompare(b.id));
  return all.flatMap((first) => {
    const same = all.filter((other) => namesOf(other).some((id) => namesOf(first).includes(id)));
    if (same[0] !== first) return [];
    const affected = same
      .flatMap((it) => it.affected ?? [])
      .filter((it) => it.package?.name.toLowerCase() === name.toLowerCase());
    const rated = SEVERITIES.findLast((level) =>
      same.some((it) => it.database_specific?.severity?.toLowerCase() === level),
    );
    // RustSec also has notices, as of a crate that nobody maintains.
    const isNotice = affected.some((it) => it.database_specific?.informational);
    const fixes = affected
      .flatMap(({ ranges = [] }) => ranges.filter(({ type }) => type !== 'GIT'))
      .flatMap(({ events }) => events.flatMap(({ fixed }) => fixed ?? []));
    const title = same.find(({ summary }) => summary)?.summary ?? first.details?.slice(0, 200) ?? '';
    const fixed = fixes.length > 0 ? `fixed in ${[...new Set(fixes)].join(', ')}` : 'no fix is known';
    const text = `${title} (in ${version}; ${fixed}) https://osv.dev/vulnerability/${first.id}`;
    return {
      name,
      id: first.id,
      order: timeOf(first),
      severity: rated ?? (isNotice ? 'low' : undefined),
      text,
    };
  });
}
