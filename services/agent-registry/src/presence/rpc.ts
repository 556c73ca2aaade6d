import { EventEmitter } from 'node:events';
import { limits, present } from '@steward/api';
import { PresenceServiceDefinition, type Presence } from '@steward/api/agent_registry/v1/presence';
import { NameServiceDefinition } from '@steward/api/internal/agent_registry/v1/name';
import {
  activities,
  cachedByProject,
  endpoint,
  field,
  relayedCaller,
  rpc,
  scopeOf,
  whenChanged,
  type Endpoint,
} from '@steward/service';
import { z } from 'zod';
import { done, inProject } from '../calls';
import type { Context } from '../context';
import { listPresence } from './list';
import { heldNames, recordActivity, useName } from './names';

const KEPT_REQUESTS = 20;

export function presenceEndpoint(context: Context): Endpoint {
  const { findProject, runtime } = context;
  const lists = cachedByProject<Presence[]>(runtime.bus, ['claims', 'presence']);
  const changes = new EventEmitter().setMaxListeners(0);
  runtime.bus.onHint(['claims', 'presence'], () => changes.emit('write'));

  async function read(cluster: string, project: string): Promise<Presence[]> {
    const { id: projectId } = await findProject(cluster, project);
    return lists(projectId, '', () => listPresence(context, { cluster, projectId }));
  }

  return endpoint(PresenceServiceDefinition, {
    setPresence: rpc(
      'agent',
      inProject.extend({
        agent: field.name,
        purpose: field.text(limits.title).optional(),
        application: field.text(200).optional(),
        component: field.text(200).optional(),
        requestId: field.requestId,
      }),
      async ({ project, agent: name, requestId, ...fields }, call) => {
        const { role, sessionId } = call;
        const scope = await scopeOf(context, call, project);
        const { agent, tokenId } = await useName(context, call, scope.projectId, name);
        runtime.noteActivity({ cluster: scope.cluster, role, sessionId, tokenId }, name);
        const remember = requestId && { $push: { requests: { $each: [requestId], $slice: -KEPT_REQUESTS } } };
        await context.store.presence.updateOne(
          { _id: agent._id, tokenId, ...(requestId && { requests: { $ne: requestId } }) },
          { $set: fields, ...remember },
        );
        await runtime.bus.hint('presence', scope);
        return { presence: present((await listPresence(context, scope, name))[0]) };
      },
    ),

    listPresence: rpc('reader', inProject, async ({ project }, { cluster }) => ({
      agents: await read(cluster, project),
    })),

    watchPresence: rpc('reader', inProject, async function* ({ project }, { cluster, signal }) {
      const { id } = await findProject(cluster, project);
      let sent: string | undefined;
      for await (const _ of whenChanged(changes, signal)) {
        const agents = await read(cluster, id);
        const text = JSON.stringify(agents);
        if (text !== sent) yield { agents };
        sent = text;
      }
    }),
  });
}

export function nameEndpoint(context: Context): Endpoint {
  return endpoint(NameServiceDefinition, {
    useName: rpc(
      'service',
      z.object({ projectId: field.reference, name: field.name, caller: relayedCaller }),
      async ({ projectId, name, caller }, { cluster }) => {
        const { agent, tokenId } = await useName(context, { ...caller, cluster }, projectId, name);
        return { disabled: agent.maxConcurrentTasks === 0, tokenId };
      },
    ),

    listHeldNames: rpc('service', z.object({ projectId: field.reference }), async (input, { cluster }) => ({
      names: await heldNames(context, { ...input, cluster }),
    })),

    recordActivity: rpc('service', z.object({ activities }), (input, { cluster }) =>
      done(recordActivity(context, cluster, input.activities)),
    ),
  });
}
