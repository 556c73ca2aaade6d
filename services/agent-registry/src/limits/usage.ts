import type { Usage, UsageGroup } from '@steward/api/agent_registry/v1/limit';
import { counter } from '@steward/service';
import type { Context } from '../context';
import type { UsageRecord } from '../records';
import type { Scope } from '../scope';
import type { Store } from '../store';
import { NO_USAGE } from './totals';

const cost = counter('steward_cost_usd_total', 'What the agents say that they have spent');
const tokens = counter('steward_tokens_total', 'The tokens that the agents say that they have used');

/** Stores a report's usage once, however often it is sent, and resolves when budgets count it. */
export async function recordUsage(
  { store, metrics }: Context,
  { _id, ...usage }: UsageRecord,
): Promise<void> {
  const { agent } = usage;
  const { upsertedCount } = await store.usage.updateOne({ _id }, { $setOnInsert: usage }, { upsert: true });
  if (upsertedCount > 0) {
    metrics.record(cost, usage, usage.costUsd, { agent });
    metrics.record(tokens, usage, usage.inputTokens, { agent, direction: 'input' });
    metrics.record(tokens, usage, usage.outputTokens, { agent, direction: 'output' });
  }
  await store.countUsage();
}

/** Sums of binary fractions would show as 0.30000000000000004. */
export function rounded({ inputTokens, outputTokens, costUsd }: Usage = NO_USAGE): Usage {
  return { inputTokens, outputTokens, costUsd: Number(costUsd.toFixed(9)) };
}

const keys = {
  task: { $ifNull: ['$taskId', ''] },
  agent: '$agent',
  day: { $dateToString: { date: '$at', format: '%Y-%m-%d' } },
};
const sums = Object.fromEntries(Object.keys(NO_USAGE).map((unit) => [unit, { $sum: `$${unit}` }]));

export function usageBy(
  store: Store,
  { since, ...filter }: Scope & { agent?: string; taskId?: string; since?: Date },
  by?: keyof typeof keys,
): Promise<UsageGroup[]> {
  return store.usage
    .aggregate<Usage & { _id: string }>([
      { $match: { ...filter, at: since && { $gte: since } } },
      { $group: { _id: by ? keys[by] : '', ...sums } },
      { $sort: { _id: 1 } },
    ])
    .map((group) => ({ key: group._id, usage: rounded(group) }))
    .toArray();
}
