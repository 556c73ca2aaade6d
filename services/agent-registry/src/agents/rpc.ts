import { AgentServiceDefinition } from '@steward/api/agent_registry/v1/agent';
import { endpoint, field, rpc, scopeOf, type Call, type Endpoint } from '@steward/service';
import type { z } from 'zod';
import { inProject, searchFor } from '../calls';
import type { Context } from '../context';
import type { AgentRecord } from './agent';
import { describeAgents, findAgent, registerAgent, removeAgent, updateAgent } from './agents';
import { CHECK_TIMEOUT_MS, checkAgent } from './check';
import { agentRole, settingsChange } from './settings';

export const oneAgent = inProject.extend({ agent: field.reference });

export function namedAgent(context: Context, { project, agent }: z.output<typeof oneAgent>, call: Call) {
  return findAgent(context.store, agent, searchFor(context, call, project));
}

export function agentEndpoint(context: Context): Endpoint {
  const { store } = context;
  const reply = async (agent: AgentRecord) => ({ agent: (await describeAgents(store, [agent]))[0] });

  return endpoint(AgentServiceDefinition, {
    registerAgent: rpc(
      'operator',
      inProject.extend({
        name: field.name,
        role: agentRole,
        settings: settingsChange,
        createdBy: field.reference.optional(),
        requestId: field.requestId,
      }),
      async ({ project, settings, createdBy, ...rest }, call) => {
        const identity = { ...rest, createdBy: createdBy ?? call.name };
        return reply(await registerAgent(store, await scopeOf(context, call, project), identity, settings));
      },
    ),

    getAgent: rpc(['reader', 'runner'], oneAgent, async (input, call) =>
      reply(await namedAgent(context, input, call)),
    ),

    listAgents: rpc(
      ['reader', 'runner'],
      inProject.extend({ role: agentRole.optional() }),
      async ({ project, role }, call) => {
        const filter = { ...(await scopeOf(context, call, project)), ...(role && { role }) };
        return {
          agents: await describeAgents(store, await store.agents.find(filter).sort({ name: 1 }).toArray()),
        };
      },
    ),

    updateAgent: rpc('operator', oneAgent.extend({ settings: settingsChange }), async (input, call) =>
      reply(await updateAgent(context, await namedAgent(context, input, call), input.settings)),
    ),

    checkAgent: rpc('operator', oneAgent, async (input, call) => ({
      problems: await checkAgent(context, await namedAgent(context, input, call)),
    })),

    checkProviders: rpc('operator', inProject, async ({ project }, call) => {
      const { projectId } = await scopeOf(context, call, project);
      const { runner } = context.runtime.peers(call.cluster);
      return runner.checkProviders({ projectId }, { timeoutMs: CHECK_TIMEOUT_MS });
    }),

    removeAgent: rpc('operator', oneAgent, async (input, call) => {
      const agent = await namedAgent(context, input, call);
      await removeAgent(context, agent);
      return reply(agent);
    }),
  });
}
