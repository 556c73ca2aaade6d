import type { Budget } from '@steward/api/agent_registry/v1/limit';
import { newEvent } from '@steward/service';
import type { Context } from '../context';
import type { BudgetRecord } from '../records';
import type { Scope } from '../scope';
import { tellPeople } from '../sessions/inbox';
import type { SessionRecord } from '../sessions/session';
import type { Store } from '../store';
import { totalUsage } from './usage';

export const periods = ['day', 'month', 'total'] as const;

type Terms = Pick<BudgetRecord, 'agent' | 'period' | 'costUsd' | 'tokens'>;

const idOf = ({ projectId }: Scope, agent = '') => `${projectId}/${agent}`;

export async function setBudget(store: Store, scope: Scope, terms: Terms): Promise<Budget> {
  const budget = {
    _id: idOf(scope, terms.agent),
    ...scope,
    ...terms,
    outbox: [newEvent('limits_changed', scope)],
  };
  await store.budgets.replaceOne({ _id: budget._id }, budget, { upsert: true });
  store.relay.wake();
  return describe(store, budget);
}

export async function removeBudget(store: Store, scope: Scope, agent?: string): Promise<void> {
  await store.budgets.deleteOne({ ...scope, _id: idOf(scope, agent) });
}

export async function listBudgets(store: Store, scope: Scope): Promise<Budget[]> {
  const budgets = await store.budgets.find(scope).sort({ _id: 1 }).toArray();
  return Promise.all(budgets.map((budget) => describe(store, budget)));
}

export function exhaustedFor(agent: string, budgets: Budget[]): Budget | undefined {
  return budgets.find((budget) => budget.exhausted && (budget.agent ?? agent) === agent);
}

export function explain({ agent, period, costUsd, tokens }: Budget): string {
  const limit = [costUsd !== undefined && `$${costUsd}`, tokens !== undefined && `${tokens} tokens`]
    .filter(Boolean)
    .join(' or ');
  const span = period === 'total' ? 'in all' : `a ${period}`;
  return `${agent ?? 'the project'} has spent its budget of ${limit} ${span}. Raise it with "steward budget set".`;
}

/** Tells people, once for each period and limit, that a session has used up a budget. */
export async function announceExhaustion(context: Context, session: SessionRecord): Promise<void> {
  const { cluster, projectId, agent } = session;
  const budget = exhaustedFor(agent, await listBudgets(context.store, { cluster, projectId }));
  if (!budget) return;
  const key = ['budget', budget.agent, startOf(budget.period)?.getTime(), budget.costUsd, budget.tokens].join(
    '/',
  );
  await tellPeople(
    context,
    { cluster, projectId },
    { kind: 'escalation', key, content: `No session or turn starts: ${explain(budget)}` },
  );
}

async function describe(
  store: Store,
  { cluster, projectId, agent, period, costUsd, tokens }: BudgetRecord,
): Promise<Budget> {
  const spent = await totalUsage(store, { cluster, projectId, agent, since: startOf(period) });
  const exhausted =
    spent.costUsd >= (costUsd ?? Infinity) || spent.inputTokens + spent.outputTokens >= (tokens ?? Infinity);
  return { agent, period, costUsd, tokens, spent, exhausted };
}

function startOf(period: string): Date | undefined {
  return period === 'total'
    ? undefined
    : new Date(new Date().toISOString().slice(0, period === 'day' ? 10 : 7));
}
