import { InvalidInputError, limits, present } from '@steward/api';
import { MessageServiceDefinition } from '@steward/api/agent_registry/v1/message';
import {
  asAgentIn,
  endpoint,
  field,
  nameUser,
  requestKey,
  requireRole,
  rpc,
  scopeOf,
  type Caller,
  type Endpoint,
} from '@steward/service';
import { z } from 'zod';
import { isDispatched } from '../agents/agent';
import { byId, inProject, withId } from '../calls';
import type { Context } from '../context';
import { getById } from '../queries';
import type { ChannelRecord } from '../records';
import { createChannel, findChannel, listChannels, toChannel } from './channels';
import { forward, workerOf } from './forward';
import { withPermissions } from './permissions';
import { markRead, messageWatcher, pageAfter } from './read';
import { messageSender } from './send';
import { webhookHandlers } from './webhooks/rpc';

const agentsKinds = ['message', 'blocker', 'report'] as const;
const kinds = [...agentsKinds, 'goal', 'escalation', 'permission_request'] as const;

const sequence = field.integer(0, 2 ** 31);
const inChannel = inProject.extend({ channel: field.reference });

export function messageEndpoint(context: Context): Endpoint {
  const { store } = context;
  const send = messageSender(store);
  const watch = messageWatcher(context);
  const reply = async (channel: ChannelRecord) => ({ channel: await toChannel(store, channel) });
  const useName = nameUser(context.runtime);

  /** An agent's token also goes by the name that its call's header gives, if no other token holds that. */
  async function namesOf(call: Caller, projectId: string): Promise<[string, ...string[]]> {
    return [(await asAgentIn({ useName }, call, projectId)).name, call.name];
  }

  return endpoint(MessageServiceDefinition, {
    createChannel: rpc(
      'agent',
      inProject.extend({ name: field.name, requestId: field.requestId }),
      async ({ project, name, requestId }, call) => {
        const scope = await scopeOf(context, call, project);
        const request = requestKey(call, scope.projectId, requestId);
        return reply(await createChannel(store, scope, name, request));
      },
    ),

    getChannel: rpc(['reader', 'runner'], inChannel, async (input, call) =>
      reply(await findChannel(context, call, input)),
    ),

    listChannels: rpc('reader', inProject, async ({ project }, call) => {
      const channels = await listChannels(store, await scopeOf(context, call, project));
      return { channels: await Promise.all(channels.map((channel) => toChannel(store, channel))) };
    }),

    sendMessage: rpc(
      ['agent', 'runner'],
      inChannel.extend({
        content: field.requiredText(limits.description),
        kind: field.oneOf(kinds).default('message'),
        taskId: field.reference.optional(),
        sender: field.reference.optional(),
        ofState: z.boolean(),
        now: z.boolean(),
        permissionId: field.reference.optional(),
        requestId: field.requestId,
      }),
      async (input, call) => {
        const { content, kind, taskId, now, requestId } = input;
        if (now) requireRole(call, 'operator', 'interrupting a worker');
        if (!agentsKinds.some((it) => it === kind))
          requireRole(call, 'operator', `sending the kind "${kind}"`);
        const channel = await findChannel(context, call, input);
        const names = await namesOf(call, channel.projectId);
        const { sender = names[0] } = input;
        if (!names.includes(sender)) requireRole(call, 'operator', 'sending under another name');
        if (taskId && call.role !== 'service') {
          const { task } = await context.runtime.peers(call.cluster).tasks.getTask({ id: taskId });
          if (present(task).projectId !== channel.projectId)
            throw new InvalidInputError('taskId names a task of another project', { field: 'taskId' });
        }
        const request = requestKey(call, channel._id, requestId);
        const ofState = input.ofState && call.role === 'service';
        const permissionId = ofState ? input.permissionId : undefined;
        const worker = kind === 'report' ? undefined : await workerOf(store, channel, sender);
        const awaitsTask = (worker && !taskId && isDispatched(worker)) || undefined;
        const sent = await send(channel, {
          content,
          kind,
          taskId,
          sender,
          request,
          ofState,
          permissionId,
          awaitsTask,
        });
        if (worker) sent.forwardedTo = await forward(context, sent, { agent: worker.name, taskId, now });
        return { message: withId(sent) };
      },
    ),

    getMessage: rpc('reader', byId, async ({ id }, { cluster }) => {
      const found = withId(await getById(store.settledMessages, 'message', cluster, id));
      return { message: (await withPermissions(store, [found]))[0] };
    }),

    listMessages: rpc(
      'reader',
      inChannel.extend({
        afterSequence: sequence,
        pageSize: field.pageSize,
        pageToken: z
          .string()
          .regex(/^\d{0,10}$/, 'must come from an earlier page')
          .transform(Number),
      }),
      async (input, call) => {
        const { _id } = await findChannel(context, call, input);
        return pageAfter(store, _id, Math.max(input.afterSequence, input.pageToken), input.pageSize);
      },
    ),

    watchMessages: rpc(
      ['reader', 'runner'],
      inChannel.extend({ afterSequence: sequence }),
      async function* (input, call) {
        const { _id } = await findChannel(context, call, input);
        for await (const messages of watch(_id, input.afterSequence, call.signal)) yield { messages };
      },
    ),

    markChannelRead: rpc(['agent', 'runner'], inChannel.extend({ sequence }), async (input, call) => {
      const channel = await findChannel(context, call, input);
      if (!(await namesOf(call, channel.projectId)).some((name) => channel.name === `@${name}`))
        requireRole(call, 'operator', `marking ${channel.name} as read`);
      return reply(await markRead(store, channel, input.sequence));
    }),

    ...webhookHandlers(context),
  });
}
