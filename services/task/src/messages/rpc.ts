import { limits, RefusedError } from '@steward/api';
import type { TaskMessage } from '@steward/api/task/v1/message';
import { field, hasRole, rpc } from '@steward/service';
import { z } from 'zod';
import { holdClaim } from '../claims/holding';
import { asAgentOn } from '../claims/names';
import { actorOf, steward, type Context } from '../context';
import { changeTask, changeTasks } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';
import { unread } from './message';
import { receive } from './receive';
import { forward, tell } from './tell';

const said = { content: field.requiredText(limits.description), now: z.boolean() };

function awaitsSession({ _id }: TaskRecord, agent: string): RefusedError {
  return new RefusedError(
    `${_id} has messages that wait for ${agent}'s next turn, and only its session can take them`,
    {
      reason: 'unread_messages',
    },
  );
}

export function messageHandlers(context: Context) {
  const { store, findProject } = context;
  return {
    tellTask: rpc(
      'operator',
      z.object({ id: field.reference, ...said, requestId: field.requestId }),
      async ({ id, requestId, ...fields }, call) => {
        const actor = actorOf(call, 'tell', requestId);
        const draft = { ...fields, kind: 'tell', sender: actor.name, sentBy: actor.request } as const;
        return {
          message: await changeTasks(store, actor, async (change) =>
            tell(change, await change.get(id), draft),
          ),
        };
      },
    ),

    receiveTaskMessages: rpc(
      'agent',
      z.object({
        id: field.reference.optional(),
        project: field.projectReference,
        agent: field.name.optional(),
        fence: field.integer(0, 2 ** 31).optional(),
        requestId: field.requestId,
      }),
      async ({ id, project, agent, fence, requestId }, call) => {
        const caller = id === undefined ? call : await asAgentOn(context, call, { id, agent });
        const held = id === undefined && {
          projectId: (await findProject(call.cluster, project)).id,
          status: 'in_progress' as const,
          'claim.agent': agent,
          'claim.tokenId': agent && hasRole(call, 'operator') ? undefined : call.tokenId,
          messages: { $exists: true },
        };
        return changeTasks(store, actorOf(caller, 'receive', requestId), async (change) => {
          const messages: TaskMessage[] = [];
          for (const task of held ? await change.find(held) : [await change.get(id ?? '')]) {
            const claim = holdClaim(change, task, caller, { agent, fence });
            // Whoever else reads them, a session's agent has not.
            const isOthers = claim.bySession && claim.tokenId !== call.tokenId;
            if (isOthers && !held && unread(task).length > 0) throw awaitsSession(task, claim.agent);
            if (!claim.review && !isOthers) messages.push(...(await receive(change, task, claim.agent)));
          }
          return { messages };
        });
      },
    ),
  };
}

/** The calls of the registry and the runners. */
export function deliveryHandlers({ store }: Context) {
  return {
    forwardMessage: rpc(
      'service',
      z.object({
        projectId: field.reference,
        agent: field.name,
        id: field.reference,
        sender: field.reference,
        taskId: field.reference.optional(),
        ...said,
      }),
      async (input, { cluster }) => ({
        messages: await changeTasks(store, steward(cluster), (change) => forward(change, input)),
      }),
    ),

    markDelivered: rpc(
      'runner',
      z.object({ taskId: field.reference, sessionId: field.reference, ids: z.array(field.reference) }),
      async ({ taskId, sessionId, ids }, { cluster }) => {
        await changeTask(store, steward(cluster), taskId, async (task, change) => {
          if (task.claim?.tokenId === sessionId) await receive(change, task, task.claim.agent, ids);
        });
        return {};
      },
    ),
  };
}
