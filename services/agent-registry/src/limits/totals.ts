// Budgets read running totals of usage, so that an admission costs the same however much has been used.
import type { Usage } from '@steward/api/agent_registry/v1/limit';
import { inTransaction } from '@steward/service';
import type { Db } from 'mongodb';
import type { BudgetRecord, TotalRecord, UsageRecord } from '../records';

export const periods = ['day', 'month', 'total'] as const;
export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, costUsd: 0 };

const BATCH = 1000;

/** The date in UTC on which the period began, such as `2027-03` for a month. Empty for `total`. */
export function startOf(period: BudgetRecord['period'], at: Date): string {
  return at.toISOString().slice(0, { day: 10, month: 7, total: 0 }[period]);
}

export function totalId(of: Pick<BudgetRecord, 'projectId' | 'agent' | 'period'>, at: Date): string {
  return `${of.projectId}/${of.agent ?? ''}/${startOf(of.period, at)}`;
}

/**
 * Adds all usage that is not yet counted to the totals of its project and its agent. A record is marked in the
 * transaction that adds it, so it counts once, whoever stored it and whichever process is killed.
 */
export async function countUsage(db: Db): Promise<void> {
  const usage = db.collection<UsageRecord>('usage');
  const uncounted = { counted: { $ne: true } } as const;
  while (await usage.findOne(uncounted)) {
    await inTransaction(db, async (session) => {
      const records = await usage.find(uncounted, { session, limit: BATCH }).toArray();
      if (records.length === 0) return;
      const ids = records.map(({ _id }) => _id);
      await usage.updateMany({ _id: { $in: ids } }, { $set: { counted: true } }, { session });
      const additions = [...sumsOf(records)].map(([_id, sum]) => ({
        updateOne: { filter: { _id }, update: { $inc: { ...sum } }, upsert: true },
      }));
      await db.collection<TotalRecord>('totals').bulkWrite(additions, { session });
    });
  }
}

function sumsOf(records: UsageRecord[]): Map<string, Usage> {
  const sums = new Map<string, Usage>();
  for (const record of records) {
    const ids = [record, { projectId: record.projectId }].flatMap((owner) =>
      periods.map((period) => totalId({ ...owner, period }, record.at)),
    );
    for (const id of ids) {
      const sum = sums.get(id) ?? { ...NO_USAGE };
      for (const unit of ['inputTokens', 'outputTokens', 'costUsd'] as const) sum[unit] += record[unit];
      sums.set(id, sum);
    }
  }
  return sums;
}
