import type { Budget, Pool } from '@steward/api/agent_registry/v1/limit';
import type { Hindrance } from '@steward/api/internal/agent_registry/v1/staffing';
import { servesQueue, type AgentRecord } from '../agents/agent';
import type { Admission } from '../limits/admission';
import { commandToRaise, describeSpent } from '../limits/budgets';

/** The first of these is the soonest to pass by itself. */
const kinds = ['busy', 'usage_limit', 'budget', 'account', 'off'] as const;

const hindrance = (kind: (typeof kinds)[number], detail: string, next: string) => ({ kind, detail, next });

/** Why a person's settings keep an agent from tasks or, for a merge steward, from the queue. */
export function whyOff(agent: AgentRecord): Hindrance | undefined {
  const { name } = agent;
  if (agent.stopped) return hindrance('off', `${name} is stopped`, `steward agent start ${name}`);
  if (agent.maxConcurrentTasks === 0)
    return hindrance('off', `${name} is disabled`, `steward agent set ${name} --max-concurrent 1`);
  if (agent.stewardFocus !== 'merge' || servesQueue(agent)) return undefined;
  const detail = `none of ${name}'s triggers is the queue's`;
  return hindrance('off', detail, `steward agent set ${name} --on task_review_ready`);
}

const overBudget = (budget: Budget) => hindrance('budget', describeSpent(budget), commandToRaise(budget));

/** Why a worker or a reviewer cannot start a session now. Dispatch is offered exactly those that have no hindrance. */
export function hindranceOf(
  agent: AgentRecord,
  { budget, pause }: Admission,
  running: number,
  pool: Pool | undefined,
): Hindrance | undefined {
  const { name, maxConcurrentTasks: most } = agent;
  const lasting = whyOff(agent) ?? (budget && overBudget(budget));
  if (lasting) return lasting;
  if (pause) {
    const detail = `${name}'s account is paused until ${pause.until.toISOString()}: ${pause.detail}`;
    return hindrance(
      pause.reason === 'usage_limit' ? 'usage_limit' : 'account',
      detail,
      'steward account resume',
    );
  }
  if (pool && pool.runningSessions >= pool.maxSessions) {
    const next = `steward pool set ${pool.name} --max-sessions ${pool.runningSessions + 1}`;
    return pool.maxSessions === 0
      ? hindrance('off', `${name}'s pool ${pool.name} allows no session`, next)
      : hindrance('busy', `${name}'s pool ${pool.name} is full`, next);
  }
  if (running < most) return undefined;
  return hindrance('busy', `${name} is busy`, `steward agent set ${name} --max-concurrent ${running + 1}`);
}

/** What a task waits for when any one of these agents would do. Undefined if one is free. */
export function leastOf(hindrances: (Hindrance | undefined)[], ifNone: Hindrance): Hindrance | undefined {
  const all = hindrances.filter((it) => it !== undefined);
  if (all.length < hindrances.length) return undefined;
  return kinds.flatMap((kind) => all.filter((it) => it.kind === kind))[0] ?? ifNone;
}
