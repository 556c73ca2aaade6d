import type { Amount, DigestCost, DigestPeriod } from '@steward/api/agent_registry/v1/digest';
import type { Outcome } from '@steward/api/internal/task/v1/outcome';

/** What one session spent on one task, or on none. */
export interface Stint {
  agent: string;
  taskId?: string;
  isReview: boolean;
  /** Its program has reported a cost. Some report only tokens, and a command reports nothing. */
  isPriced: boolean;
  /** By the number of the digest's period, from 0. What came before or after the digest has -1. */
  shares: { period: number; usd: number; tokens: number }[];
}

const UNKNOWN: Amount = { partial: true };

function sum(amounts: Amount[]): Amount {
  const total = amounts.reduce((all, { usd = 0 }) => all + usd, 0);
  const partial = amounts.some((it) => it.partial);
  return partial && total === 0 ? UNKNOWN : { usd: Number(total.toFixed(9)), partial };
}

type Wanted = (period: number) => boolean;
const inDigest: Wanted = (period) => period >= 0;

function spentBy(stints: Stint[], wanted: Wanted): Amount {
  return sum(
    stints.flatMap(({ isPriced, shares }) =>
      shares
        .filter(({ period }) => wanted(period))
        .map(({ usd }) => (isPriced ? { usd, partial: false } : UNKNOWN)),
    ),
  );
}

function grouped<T>(items: T[], keyOf: (item: T) => string | undefined) {
  const groups = new Map<string | undefined, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    groups.set(keyOf(item), group);
    group.push(item);
  }
  return (key: string) => groups.get(key) ?? [];
}

/** Works out a digest's costs from the changes that landed or failed in it, and all stints that bear on it. */
export function costing(outcomes: Outcome[], stints: Stint[]) {
  const ofTask = grouped(stints, ({ taskId }) => taskId);
  const stintsOf = ({ id, fixIds }: Outcome) => [id, ...fixIds].flatMap(ofTask);
  const landed = outcomes.filter(({ landedAt }) => landedAt);
  const lost = outcomes.filter(({ landedAt, status }) => !landedAt && status !== 'merged').flatMap(stintsOf);

  function ofChange(change: Outcome): Amount {
    const own = stintsOf(change);
    // Outside agents and people have no sessions, so nobody reports what they spend.
    const isAccounted = own.length >= change.stints && own.some(({ isReview }) => !isReview);
    return sum([spentBy(own, () => true), ...(isAccounted ? [] : [UNKNOWN])]);
  }

  function figures(changes: Outcome[], spending: Stint[], wasted: Stint[], wanted = inDigest) {
    const unlanded = spentBy(wasted, wanted);
    const { usd, partial } = sum([...changes.map(ofChange), unlanded]);
    const shares = spending.flatMap((it) => it.shares).filter(({ period }) => wanted(period));
    return {
      landed: changes.length,
      spent: spentBy(spending, wanted),
      unlanded,
      perLanded:
        changes.length > 0 ? { usd: usd && Number((usd / changes.length).toFixed(9)), partial } : undefined,
      tokens: shares.reduce((total, { tokens }) => total + tokens, 0),
    };
  }

  return {
    ofChange,

    total(): DigestCost {
      const active = stints.filter(({ shares }) => shares.some(({ period }) => inDigest(period)));
      const byAgent = <T extends { agent: string }>(items: T[]) => grouped(items, ({ agent }) => agent);
      const [landedBy, activeBy, lostBy] = [byAgent(landed), byAgent(active), byAgent(lost)];
      const names = [...new Set([...landed, ...active].map(({ agent }) => agent))].sort();
      return {
        ...figures(landed, active, lost),
        agents: names.map((agent) => ({
          agent,
          ...figures(landedBy(agent), activeBy(agent), lostBy(agent)),
        })),
      };
    },

    ofPeriod(period: number, periodOf: (time: Date) => number): Omit<DigestPeriod, 'start' | 'failures'> {
      const changes = landed.filter(({ landedAt }) => landedAt && periodOf(landedAt) === period);
      const { spent, perLanded } = figures(changes, stints, lost, (it) => it === period);
      return { landed: changes.length, spent, perLanded };
    },
  };
}
