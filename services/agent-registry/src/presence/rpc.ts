import { EventEmitter } from 'node:events';
import { limits } from '@steward/api';
import { PresenceServiceDefinition, type Presence } from '@steward/api/agent_registry/v1/presence';
import { NameServiceDefinition } from '@steward/api/internal/agent_registry/v1/name';
import {
  activities,
  cachedByProject,
  endpoint,
  field,
  relayedCaller,
  rpc,
  whenChanged,
  type Endpoint,
} from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import { listPresence } from './list';
import { recordActivity, useName } from './names';
import { setPresence } from './set';

const inProject = z.object({ project: field.projectReference });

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
      async ({ project, ...change }, call) => ({
        presence: await setPresence(context, call, (await findProject(call.cluster, project)).id, change),
      }),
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

    recordActivity: rpc('service', z.object({ activities }), async (input, { cluster }) => {
      await recordActivity(context, cluster, input.activities);
      return {};
    }),
  });
}
