import type { Usage, UsageGroup } from '@steward/api/agent_registry/v1/limit';
import type { Scope } from '../scope';
import type { Store } from '../store';

export interface UsageFilter extends Scope {
  agent?: string;
  taskId?: string;
  since?: Date;
}

const keys = {
  task: { $ifNull: ['$taskId', ''] },
  agent: '$agent',
  day: { $dateToString: { date: '$at', format: '%Y-%m-%d' } },
};

export async function usageBy(
  store: Store,
  { since, ...filter }: UsageFilter,
  by?: keyof typeof keys,
): Promise<UsageGroup[]> {
  const sums = {
    inputTokens: { $sum: '$inputTokens' },
    outputTokens: { $sum: '$outputTokens' },
    costUsd: { $sum: '$costUsd' },
  };
  return (
    store.usage
      .aggregate<Usage & { _id: string }>([
        { $match: { ...filter, at: since && { $gte: since } } },
        { $group: { _id: by ? keys[by] : '', ...sums } },
        { $sort: { _id: 1 } },
      ])
      // Sums of binary fractions would show as 0.30000000000000004.
      .map(({ _id, ...usage }) => ({
        key: _id,
        usage: { ...usage, costUsd: Number(usage.costUsd.toFixed(9)) },
      }))
      .toArray()
  );
}

export async function totalUsage(store: Store, filter: UsageFilter): Promise<Usage> {
  return (await usageBy(store, filter))[0]?.usage ?? { inputTokens: 0, outputTokens: 0, costUsd: 0 };
}
