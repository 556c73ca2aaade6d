// A digest in words, for the command line, webhooks and the dashboard. It must load in a browser.
import type { AgentCost, Amount, Digest, WaitingItem } from './gen/steward/agent_registry/v1/digest';

export function describeAmount(amount: Amount | undefined): string {
  if (!amount) return '-';
  const { usd, partial } = amount;
  if (usd === undefined) return 'unknown';
  return `${partial ? 'at least ' : ''}$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

/** Users' text must not pass for a line of the digest. */
const flat = (text: string) => text.replace(/\s+/g, ' ').trim();

const sentence = (text: string) => flat(text).replace(/(?<=[^.!?])$/, '.');

export function describeWaiting({ id, title, message, next }: WaitingItem): string {
  return flat(`${title === undefined ? '' : `${id} (${JSON.stringify(title)}): `}${message} Next: ${next}`);
}

function describeCost({ landed, perLanded, spent, unlanded }: Omit<AgentCost, 'agent'>): string {
  const each = landed > 0 ? `, ${describeAmount(perLanded)} per landed change` : '';
  const lost = unlanded?.usd ? `, of which ${describeAmount(unlanded)} on work that did not land` : '';
  return `${landed} landed${each}; spent ${describeAmount(spent)}${lost}`;
}

/** `most` bounds the lines of each list. The text says what it leaves out. */
export function digestText(digest: Digest, most = Infinity): string {
  const { project, since, until, landed, failed, waiting, cost, omitted } = digest;
  const time = (date: Date | undefined) => date?.toISOString().slice(0, 16).replace('T', ' ') ?? '';

  function section(heading: string, lines: string[], isKind: (kind: string) => boolean): string {
    const gaps = omitted.filter(({ kind }) => isKind(kind));
    const total = gaps.reduce((sum, { count = 0 }) => sum + count, lines.length);
    const shown = lines.slice(0, most);
    return [
      `${heading} (${total})`,
      ...shown,
      ...(total > shown.length
        ? [`${total - shown.length} more: see "steward digest --limit ${Math.min(total, 10_000)}".`]
        : []),
      ...gaps.flatMap(({ count, message }) => (count === undefined ? message : [])),
    ]
      .map(flat)
      .join('\n  ');
  }

  return [
    flat(`${project}, from ${time(since)} to ${time(until)} UTC`),
    section(
      'Waiting for you',
      waiting.map(describeWaiting),
      (kind) => kind !== 'landed' && kind !== 'failed',
    ),
    section(
      'Failed',
      failed.map(
        (it) =>
          `${it.id} (${JSON.stringify(it.title)}), now ${it.status}: ${it.kind}: ${sentence(it.detail)} Next: ${it.next}`,
      ),
      (kind) => kind === 'failed',
    ),
    section(
      'Landed',
      landed.map(({ id, title, agent, fixes, cost: amount }) => {
        const after = fixes > 0 ? `, after ${fixes} ${fixes === 1 ? 'fix' : 'fixes'}` : '';
        return `${id} (${JSON.stringify(title)}) by ${agent}${after}, cost ${describeAmount(amount)}`;
      }),
      (kind) => kind === 'landed',
    ),
    cost &&
      [
        `Cost: ${describeCost(cost)}`,
        ...cost.agents.map((it) => flat(`${it.agent}: ${describeCost(it)}`)),
      ].join('\n  '),
  ].join('\n\n');
}
