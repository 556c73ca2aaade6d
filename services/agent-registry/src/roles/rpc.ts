import { limits } from '@steward/api';
import { RoleServiceDefinition } from '@steward/api/agent_registry/v1/role';
import { rolePrompt } from '@steward/prompts';
import { endpoint, field, rpc, scopeOf, type Call, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { namedAgent, oneAgent } from '../agents/rpc';
import { agentRole, checkRole, stewardFocus, workerMode } from '../agents/settings';
import { inProject, searchFor, withId } from '../calls';
import type { Context } from '../context';
import type { RoleDefinitionRecord } from '../records';
import { buildAgentPrompt } from './agent-prompt';
import { createDefinition, findRoleDefinition, removeDefinition, updateDefinition } from './definitions';
import { roleFields } from './fields';

const oneDefinition = inProject.extend({ definition: field.reference });

const { name, systemPrompt, tags, behaviors } = roleFields;

export function roleEndpoint(context: Context): Endpoint {
  const { store, runtime, findOverrides } = context;
  const find = ({ project, definition }: z.output<typeof oneDefinition>, call: Call) =>
    findRoleDefinition(store, definition, searchFor(context, call, project));
  const reply = (definition: RoleDefinitionRecord) => ({ definition: withId(definition) });

  return endpoint(RoleServiceDefinition, {
    createRoleDefinition: rpc(
      'operator',
      inProject.extend({
        name,
        role: agentRole,
        systemPrompt,
        workerMode: workerMode.optional(),
        tags,
        behaviors,
        createdBy: field.reference.optional(),
        requestId: field.requestId,
      }),
      async ({ project, createdBy, requestId, ...fields }, call) =>
        reply(
          await createDefinition(store, {
            ...(await scopeOf(context, call, project)),
            ...fields,
            createdBy: createdBy ?? call.name,
            request: requestId && `${call.tokenId}/${requestId}`,
          }),
        ),
    ),

    getRoleDefinition: rpc('reader', oneDefinition, async (input, call) => reply(await find(input, call))),

    listRoleDefinitions: rpc('reader', inProject, async ({ project }, call) => {
      const found = store.roleDefinitions.find(await scopeOf(context, call, project));
      return { definitions: await found.sort({ name: 1 }).map(withId).toArray() };
    }),

    updateRoleDefinition: rpc(
      'operator',
      oneDefinition.extend({
        systemPrompt: systemPrompt.optional(),
        workerMode: workerMode.optional(),
        tags: z.object({ values: tags }).optional(),
        behaviors,
      }),
      async ({ project, definition, ...change }, call) => {
        const found = await find({ project, definition }, call);
        return reply(await updateDefinition(store, found, { ...change, tags: change.tags?.values }));
      },
    ),

    removeRoleDefinition: rpc('operator', oneDefinition, async (input, call) => {
      const definition = await find(input, call);
      await removeDefinition(store, definition);
      return reply(definition);
    }),

    loadRolePrompt: rpc(
      'reader',
      inProject.extend({
        role: agentRole,
        workerMode: workerMode.optional(),
        stewardFocus: stewardFocus.optional(),
      }),
      async ({ project, ...role }, call) => {
        checkRole(role.role, role);
        const overrides = await findOverrides(await scopeOf(context, call, project));
        return { prompt: { ...rolePrompt(role, overrides), warnings: overrides.warnings } };
      },
    ),

    buildAgentPrompt: rpc(
      ['reader', 'runner'],
      oneAgent.extend({
        taskId: field.reference.optional(),
        additionalInstructions: field.text(limits.description),
      }),
      async ({ project, agent, taskId, additionalInstructions }, call) => {
        const found = await namedAgent(context, { project, agent }, call);
        const { task } = taskId ? await runtime.peers(call.cluster).tasks.getTask({ id: taskId }) : {};
        return { prompt: await buildAgentPrompt(context, found, { task, additionalInstructions }) };
      },
    ),
  });
}
