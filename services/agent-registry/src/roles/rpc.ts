import { InvalidInputError, limits } from '@steward/api';
import { RoleServiceDefinition } from '@steward/api/agent_registry/v1/role';
import { rolePrompt } from '@steward/prompts';
import { endpoint, field, rpc, scopeOf, type Call, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { agentRole } from '../agents/settings';
import { findAgent } from '../agents/agents';
import type { Context } from '../context';
import type { RoleDefinitionRecord } from '../records';
import { buildAgentPrompt } from './agent-prompt';
import {
  checkMode,
  createDefinition,
  findRoleDefinition,
  removeDefinition,
  toRoleDefinition,
  updateDefinition,
} from './definitions';
import { overrideFinder } from './overrides';

const inProject = z.object({ project: field.projectReference });
const oneDefinition = inProject.extend({ definition: field.reference });

const name = field.reference
  .refine((text) => !/\p{Cc}/u.test(text), 'must be one line, without control characters')
  .transform((text) => text.trim());
const systemPrompt = field.text(limits.description);
const workerMode = field.oneOf(['ephemeral', 'persistent']).optional();
const stewardFocus = field.oneOf(['merge', 'docs', 'recovery', 'cleanup', 'custom']).optional();
const tags = field.list(field.requiredText(limits.name), limits.tags).transform((all) => [...new Set(all)]);
const behavior = field.text(limits.note).optional();
const behaviors = z
  .object({ onStartup: behavior, onTaskAssigned: behavior, onStuck: behavior, onError: behavior })
  .default({});

export function roleEndpoint(context: Context): Endpoint {
  const { store } = context;
  const findOverrides = overrideFinder(context.runtime);
  // An id needs no project.
  const find = async ({ project, definition }: z.output<typeof oneDefinition>, call: Call) =>
    (await store.roleDefinitions.findOne({ cluster: call.cluster, _id: definition })) ??
    findRoleDefinition(store, await scopeOf(context, call, project), definition);
  const reply = (definition: RoleDefinitionRecord) => ({ definition: toRoleDefinition(definition) });

  return endpoint(RoleServiceDefinition, {
    createRoleDefinition: rpc(
      'operator',
      inProject.extend({
        name,
        role: agentRole,
        systemPrompt,
        workerMode,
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
      return { definitions: await found.sort({ name: 1 }).map(toRoleDefinition).toArray() };
    }),

    updateRoleDefinition: rpc(
      'operator',
      oneDefinition.extend({
        systemPrompt: systemPrompt.optional(),
        workerMode,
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
      inProject.extend({ role: agentRole, workerMode, stewardFocus }),
      async ({ project, ...role }, call) => {
        checkMode(role.role, role);
        if (role.stewardFocus && role.role !== 'steward')
          throw new InvalidInputError('stewardFocus is only for stewards', { field: 'stewardFocus' });
        const overrides = await findOverrides(await scopeOf(context, call, project));
        return { prompt: { ...rolePrompt(role, overrides), warnings: overrides.warnings } };
      },
    ),

    buildAgentPrompt: rpc(
      'reader',
      inProject.extend({
        agent: field.reference,
        taskId: field.reference.optional(),
        additionalInstructions: field.text(limits.description),
      }),
      async ({ project, agent, ...wanted }, call) => {
        const projectId = async () => (await scopeOf(context, call, project)).projectId;
        const found = await findAgent(store, call.cluster, agent, projectId);
        return { prompt: await buildAgentPrompt(context, findOverrides, found, wanted) };
      },
    ),
  });
}
