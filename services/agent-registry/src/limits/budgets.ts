import type { Budget } from '@steward/api/agent_registry/v1/limit';
import { field, newEvent } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import type { BudgetRecord } from '../records';
import type { Scope } from '../scope';
import { tellPeople } from '../sessions/inbox';
import type { Store } from '../store';
import { NO_USAGE, periods, startOf, totalId } from './totals';
import { rounded } from './usage';

type Terms = Pick<BudgetRecord, 'agent' | 'period' | 'costUsd' | 'tokens'>;

export const budgetTerms = z
  .object({
    period: field.oneOf(periods).default('month'),
    costUsd: z.number().min(0, 'must not be negative').optional(),
    tokens: field.integer(0, Number.MAX_SAFE_INTEGER).optional(),
  })
  .refine(({ costUsd, tokens }) => (costUsd ?? tokens) !== undefined, {
    path: ['costUsd'],
    error: 'or tokens must be given',
  });

export const budgetId = ({ projectId }: Scope, agent = '') => `${projectId}/${agent}`;

export async function setBudget(store: Store, scope: Scope, terms: Terms): Promise<Budget> {
  const _id = budgetId(scope, terms.agent);
  const budget = { _id, ...scope, ...terms, outbox: [newEvent('limits_changed', scope)] };
  await store.budgets.replaceOne({ _id }, budget, { upsert: true });
  store.relay.wake();
  return describe(store, budget);
}

export async function listBudgets(store: Store, scope: Scope) {
  const budgets = await store.budgets.find(scope).sort({ _id: 1 }).toArray();
  return Promise.all(budgets.map((budget) => describe(store, budget)));
}

async function describe(store: Store, budget: BudgetRecord) {
  const { agent, period, costUsd, tokens } = budget;
  const spent = rounded((await store.totals.findOne({ _id: totalId(budget, new Date()) })) ?? undefined);
  const exhausted =
    spent.costUsd >= (costUsd ?? Infinity) || spent.inputTokens + spent.outputTokens >= (tokens ?? Infinity);
  return { agent, period, costUsd, tokens, spent, exhausted };
}

export function exhaustedFor<T extends Budget>(agent: string, budgets: T[]): T | undefined {
  return budgets.find((budget) => budget.exhausted && (budget.agent ?? agent) === agent);
}

export function describeSpent({ agent, period, costUsd, tokens }: Budget): string {
  const limit = [costUsd !== undefined && `$${costUsd}`, tokens !== undefined && `${tokens} tokens`]
    .filter(Boolean)
    .join(' or ');
  const span = period === 'total' ? 'in all' : `a ${period}`;
  return `${agent ?? 'the project'} has spent its budget of ${limit} ${span}`;
}

export const explain = (budget: Budget) => `${describeSpent(budget)}. Raise it with "steward budget set".`;

/** Doubles each limit that is reached, and names the rest again, since a budget is replaced whole. */
export function commandToRaise({ agent, period, costUsd, tokens, spent = NO_USAGE }: Budget): string {
  const raised = (limit: number, used: number) => (used < limit ? limit : Math.max(1, Math.ceil(2 * used)));
  return [
    'steward budget set',
    agent && `--agent ${agent}`,
    costUsd !== undefined && `--cost ${raised(costUsd, spent.costUsd)}`,
    tokens !== undefined && `--tokens ${raised(tokens, spent.inputTokens + spent.outputTokens)}`,
    `--period ${period}`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Tells people, once for each period and limit, that an agent has used up a budget. */
export async function announceExhaustion(context: Context, scope: Scope, agent: string): Promise<void> {
  const budget = exhaustedFor(agent, await listBudgets(context.store, scope));
  if (!budget) return;
  const start = startOf(budget.period, new Date());
  const key = ['budget', budget.agent, start && Date.parse(start), budget.costUsd, budget.tokens].join('/');
  const content = `No session or turn starts: ${explain(budget)}`;
  await tellPeople(context, scope, { kind: 'escalation', key, content });
}
