import { limits } from '@steward/api';
import { PlaybookServiceDefinition } from '@steward/api/agent_registry/v1/playbook';
import { readPlaybook } from '@steward/playbook';
import { endpoint, field, requestKey, rpc, scopeOf, type Call, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { inProject, nothing, searchFor } from '../calls';
import type { Context } from '../context';
import { builtInPlaybooks } from './built-in';
import {
  createPlaybook,
  findPlaybook,
  getVersion,
  listPlaybooks,
  playbookFields,
  removePlaybook,
  toPlaybook,
  updatePlaybook,
} from './playbooks';
import type { PlaybookRecord } from './record';

const { title, content, tags } = playbookFields;
const one = inProject.extend({ playbook: field.reference });

export function playbookEndpoint(context: Context): Endpoint {
  const { store } = context;
  const named = ({ project, playbook }: z.output<typeof one>, call: Call) =>
    findPlaybook(store, playbook, searchFor(context, call, project));
  const reply = async (found: PlaybookRecord | Promise<PlaybookRecord>) => ({
    playbook: toPlaybook(await found),
  });

  return endpoint(PlaybookServiceDefinition, {
    createPlaybook: rpc(
      'operator',
      inProject.extend({
        title: title.optional(),
        content,
        tags,
        createdBy: field.requiredText(limits.name).optional(),
        requestId: field.requestId,
      }),
      async ({ project, requestId, ...draft }, call) => {
        const scope = await scopeOf(context, call, project);
        const request = requestKey(call, `create/${scope.projectId}`, requestId);
        return reply(
          createPlaybook(store, scope, { ...draft, createdBy: draft.createdBy ?? call.name, request }),
        );
      },
    ),

    getPlaybook: rpc(
      'reader',
      one.extend({ version: field.integer(1, 2 ** 31).optional() }),
      async (input, call) => {
        const newest = await named(input, call);
        const { version } = input;
        return reply(version ? getVersion(store, call.cluster, newest.playbookId, version) : newest);
      },
    ),

    listPlaybooks: rpc('reader', inProject, async ({ project }, call) => ({
      playbooks: (await listPlaybooks(store, await scopeOf(context, call, project))).map(toPlaybook),
    })),

    updatePlaybook: rpc(
      'operator',
      one.extend({
        title: title.optional(),
        content: content.optional(),
        tags: z.object({ values: tags }).optional(),
        baseVersion: field.integer(1, 2 ** 31).optional(),
        requestId: field.requestId,
      }),
      async (input, call) => {
        const playbook = await named(input, call);
        const change = {
          title: input.title,
          content: input.content,
          tags: input.tags?.values,
          createdBy: call.name,
          request: requestKey(call, `update/${playbook.playbookId}`, input.requestId),
        };
        return reply(updatePlaybook(store, playbook, change, input.baseVersion));
      },
    ),

    checkPlaybook: rpc('operator', z.object({ content }), (input) => readPlaybook(input.content)),

    getBuiltInPlaybooks: rpc('reader', nothing, async () => ({ playbooks: await builtInPlaybooks() })),

    removePlaybook: rpc('operator', one, async (input, call) => {
      const playbook = await named(input, call);
      await removePlaybook(store, playbook);
      return reply(playbook);
    }),
  });
}
