import {
  RegistryServiceDefinition,
  type AskPermissionRequest,
  type ReportSessionRequest,
} from '@steward/api/internal/agent_registry/v1/session';
import type { Task } from '@steward/api/task/v1/task';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { findAgent } from './agents/agents';
import { done, nothing } from './calls';
import type { Context } from './context';
import { noteAccountWorks, obstacles, pauseAccount } from './limits/accounts';
import { exhaustedFor, explain, listBudgets } from './limits/budgets';
import { getById, searchIn } from './queries';
import { forwardWaiting } from './messages/forward';
import { buildAgentPrompt } from './roles/agent-prompt';
import { scopeIn } from './scope';
import { capacityOf } from './sessions/capacity';
import { endSession, startTaskSession, takeOverSession } from './sessions/lifecycle';
import { askPermission } from './sessions/permissions';
import { reserveSession } from './sessions/reserve';
import { forRunner, outcomes } from './sessions/session';
import { reportSession } from './sessions/transcript';
import { identify } from './tokens/identify';

const inProject = z.object({ projectId: field.reference });
const oneSession = z.object({ sessionId: field.reference });
const sentence = z.string().transform((text) => text.slice(0, 2000));

export function registryEndpoint(context: Context): Endpoint {
  const { store, runtime, mint } = context;
  const adminToken = runtime.config.get('STEWARD_ADMIN_TOKEN');
  return endpoint(RegistryServiceDefinition, {
    authenticate: rpc('service', z.object({ token: z.string() }), ({ token }) =>
      identify(store, adminToken, token),
    ),

    getCapacity: rpc('runner', inProject, ({ projectId }, { cluster }) =>
      capacityOf(context, { cluster, projectId }),
    ),

    reserveSession: rpc(
      'runner',
      inProject.extend({ ...oneSession.shape, agent: field.name }),
      async ({ projectId, sessionId, agent }, { cluster }) => ({
        session: forRunner(await reserveSession(store, mint, { cluster, projectId }, sessionId, agent)),
      }),
    ),

    startSession: rpc(
      'runner',
      oneSession.extend({
        taskId: field.reference.optional(),
        task: z.custom<Task>().optional(),
        promptsVersion: z.string().optional(),
      }),
      async ({ sessionId, taskId, ...wanted }, { cluster }) => {
        const { session, ...rest } = await (taskId
          ? startTaskSession(store, cluster, sessionId, taskId, wanted.task)
          : takeOverSession(store, cluster, sessionId));
        const agent = wanted.task && (await findAgent(store, session.agent, searchIn(scopeIn(session))));
        const prompt = agent && (await buildAgentPrompt(context, agent, wanted));
        const hasForwarded = session.kind === 'task' && (await forwardWaiting(context, session));
        return { ...rest, session: forRunner(session), token: mint.reveal(session), prompt, hasForwarded };
      },
    ),

    reportSession: rpc('runner', z.custom<ReportSessionRequest>(), (report, { cluster }) =>
      reportSession(context, cluster, report),
    ),

    reportAccount: rpc(
      'runner',
      oneSession.extend({
        obstacle: field.oneOf(obstacles).optional(),
        detail: sentence,
        resetsAt: z.date().optional(),
      }),
      async ({ sessionId, obstacle, ...rest }, { cluster }) => {
        const session = await getById(store.sessions, 'session', cluster, sessionId);
        return done(
          obstacle ? pauseAccount(context, session, { obstacle, ...rest }) : noteAccountWorks(store, session),
        );
      },
    ),

    checkBudget: rpc(
      'runner',
      inProject.extend({ agent: field.name }),
      async ({ projectId, agent }, { cluster }) => {
        const budget = exhaustedFor(agent, await listBudgets(store, { cluster, projectId }));
        return { spent: budget && explain(budget) };
      },
    ),

    askPermission: rpc('runner', z.custom<AskPermissionRequest>(), async (question, { cluster, signal }) => ({
      request: await askPermission(context, cluster, question, signal),
    })),

    endSession: rpc(
      'runner',
      oneSession.extend({ outcome: field.oneOf(outcomes).default('interrupted'), note: sentence.optional() }),
      ({ sessionId, ...ending }, { cluster }) => done(endSession(store, cluster, sessionId, ending)),
    ),

    listSessions: rpc('runner', nothing, async (_, { cluster }) => ({
      sessions: await store.sessions.find({ cluster, running: true }).map(forRunner).toArray(),
    })),
  });
}
