import { limits } from '@steward/api';
import { LimitServiceDefinition } from '@steward/api/agent_registry/v1/limit';
import { endpoint, field, rpc, scopeOf, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { namedAgent } from '../agents/rpc';
import { done, inProject, nothing } from '../calls';
import type { Context } from '../context';
import { currentPauses, resume } from './accounts';
import { budgetId, budgetTerms, listBudgets, setBudget } from './budgets';
import { listPools, removePool, setPool } from './pools';
import { rounded, usageBy } from './usage';

const forAgent = inProject.extend({ agent: field.reference.optional() });

export function limitEndpoint(context: Context): Endpoint {
  const { store } = context;
  return endpoint(LimitServiceDefinition, {
    setPool: rpc(
      'operator',
      z.object({ name: field.name, maxSessions: field.integer(0, limits.concurrentTasks) }),
      async (pool, { cluster }) => ({ pool: await setPool(store, cluster, pool) }),
    ),

    listPools: rpc('reader', nothing, async (_, { cluster }) => ({ pools: await listPools(store, cluster) })),

    removePool: rpc('operator', z.object({ name: field.name }), ({ name }, { cluster }) =>
      done(removePool(store, cluster, name)),
    ),

    listPausedAccounts: rpc('reader', nothing, async (_, { cluster }) => ({
      accounts: await currentPauses(store, cluster),
    })),

    resumeAccounts: rpc('operator', nothing, (_, { cluster }) => done(resume(store, cluster))),

    getUsage: rpc(
      'reader',
      forAgent.extend({
        taskId: field.reference.optional(),
        since: z.date().optional(),
        groupBy: field.oneOf(['task', 'agent', 'day']).optional(),
      }),
      async ({ project, groupBy, ...narrowed }, call) => {
        const filter = { ...(await scopeOf(context, call, project)), ...narrowed };
        const [all] = await usageBy(store, filter);
        return { total: rounded(all?.usage), groups: groupBy && (await usageBy(store, filter, groupBy)) };
      },
    ),

    setBudget: rpc(
      'operator',
      budgetTerms.safeExtend(forAgent.shape),
      async ({ project, agent, ...terms }, call) => {
        const scope = await scopeOf(context, call, project);
        const named = agent ? await namedAgent(context, { project, agent }, call) : undefined;
        return { budget: await setBudget(store, scope, { ...terms, agent: named?.name }) };
      },
    ),

    listBudgets: rpc('reader', inProject, async ({ project }, call) => ({
      budgets: await listBudgets(store, await scopeOf(context, call, project)),
    })),

    removeBudget: rpc('operator', forAgent, async ({ project, agent }, call) => {
      const scope = await scopeOf(context, call, project);
      return done(store.budgets.deleteOne({ ...scope, _id: budgetId(scope, agent) }));
    }),
  });
}
