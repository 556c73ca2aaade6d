import type { Budget } from '@steward/api/agent_registry/v1/limit';
import type { Program } from '@steward/api/internal/agent_registry/v1/session';
import { programsOf, type AgentRecord } from '../agents/agent';
import type { PauseRecord } from '../records';
import type { Scope } from '../scope';
import type { Store } from '../store';
import { currentPauses, pauseIds } from './accounts';
import { exhaustedFor, explain, listBudgets } from './budgets';

/** The program with which an agent may start a session now, or why it may not. Neither, if it has no provider. */
export type Admission = { program?: Program; hold?: string; budget?: Budget; pause?: PauseRecord };

export async function readLimits(store: Store, scope: Scope): Promise<(agent: AgentRecord) => Admission> {
  const [pauses, budgets] = await Promise.all([
    currentPauses(store, scope.cluster),
    listBudgets(store, scope),
  ]);
  const pauseOf = (program: Program) => pauses.find(({ _id }) => pauseIds(scope, program).includes(_id));

  return (agent) => {
    const programs = programsOf(agent);
    if (programs.length === 0) return {};
    if (agent.stopped) return { hold: `it is stopped. Run "steward agent start ${agent.name}".` };
    const budget = exhaustedFor(agent.name, budgets);
    if (budget) return { hold: explain(budget), budget };
    const program = programs.find((one) => !pauseOf(one));
    const soonest = pauses.find((pause) => programs.some((one) => pauseOf(one) === pause));
    return program || !soonest
      ? { program }
      : {
          hold: `its account is paused until ${soonest.until.toISOString()}: ${soonest.detail}`,
          pause: soonest,
        };
  };
}
