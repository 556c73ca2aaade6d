import { present } from '@steward/api';
import { compact } from '../results';
import { extra, type Context, type Handlers } from './context';
import { taskMessage } from './work';

interface Outgoing {
  channel: string;
  content: string;
  kind?: string;
  task_id?: string;
}

interface Reading {
  channel?: string;
  after_sequence?: number;
  limit: number;
}

/** Gives a new name its channel, and refuses one that another token holds. */
async function appear({ api, project, agent }: Context): Promise<string> {
  return present((await api.presence.setPresence({ project, agent })).presence).agent;
}

export const messageHandlers: Handlers = {
  async send_message({ task_id: taskId, ...fields }: Outgoing, { api, project, requestId }) {
    const sent = await api.messages.sendMessage({ ...fields, project, taskId, requestId });
    const { id, channel, sequence } = present(sent.message);
    return { message_id: id, channel, sequence };
  },

  async read_messages({ channel: named = '', after_sequence, limit }: Reading, context) {
    const { api, project, agent } = context;
    const own = `@${await appear(context)}`;
    const where = { project, channel: named || own };
    const { name, readSequence, lastSequence } = present((await api.messages.getChannel(where)).channel);
    const afterSequence = after_sequence ?? (name === own ? readSequence : Math.max(0, lastSequence - limit));
    const page = await api.messages.listMessages({ ...where, afterSequence, pageSize: limit });

    const last = page.messages.at(-1);
    if (last && name === own && afterSequence <= readSequence)
      await api.messages.markChannelRead({ ...where, sequence: last.sequence });
    const { value: told, notice } =
      name === own
        ? await extra("Your tasks' messages", (options) =>
            api.tasks.receiveTaskMessages({ project, agent }, options),
          )
        : {};
    const others = told?.messages.filter(({ id }) => !page.messages.some((it) => it.id === id));
    return {
      channel: name,
      messages: page.messages.map(({ sequence, sender, kind, content, taskId, createdAt }) => ({
        sequence,
        sender,
        kind,
        content,
        task_id: taskId,
        at: createdAt,
      })),
      ...compact({ task_messages: others?.map(taskMessage), notice }),
      ...(page.nextPageToken && { more: true }),
    };
  },
};
