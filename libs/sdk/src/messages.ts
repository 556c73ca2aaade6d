import { present } from '@steward/api';
import type {
  AddWebhookRequest,
  Channel,
  Message,
  SendMessageRequest,
  Webhook,
} from '@steward/api/agent_registry/v1/message';
import type { Connection } from './connection/connection';
import { follow } from './connection/follow';
import { readPages } from './connection/pages';
import type { Input } from './input';

/** A `channel` is an id, a name, `inbox`, or `@` and an agent's name. */
export interface MessageCalls {
  createChannel(name: string): Promise<Channel>;
  getChannel(channel: string): Promise<Channel>;
  /** The channel that every agent has. `agent` is a name or an id. */
  getAgentChannel(agent: string): Promise<Channel>;
  /** The agents' channels, the inbox and the named channels, by name. */
  listChannels(): Promise<Channel[]>;
  /** An agent's token sends under its own name, and only the kinds `message`, `blocker` and `report`. */
  sendMessage(
    input: Input<SendMessageRequest, 'channel' | 'content', 'ofState' | 'permissionId'>,
  ): Promise<Message>;
  getMessage(id: string): Promise<Message>;
  /** Oldest first, and complete unless there is a `limit`. */
  getChannelMessages(
    channel: string,
    options?: { afterSequence?: number; limit?: number },
  ): Promise<Message[]>;
  /**
   * The messages after `afterSequence` (by default all) and then each new one, in order and once each. It
   * goes on through outages, until `signal` aborts or the connection is closed, and then throws the reason.
   */
  watchMessages(
    channel: string,
    options?: { afterSequence?: number; signal?: AbortSignal },
  ): AsyncIterable<Message>;
  /** Moves the read mark forward to `sequence`. An agent's token may mark only its own channel. */
  markChannelRead(channel: string, sequence: number): Promise<Channel>;
  /**
   * Posts each later message of `channels` to `url`, at least once and in order, and a digest on the cron schedule
   * `digest`. With neither, it follows the inbox.
   */
  addWebhook(input: Input<AddWebhookRequest, 'url'>): Promise<Webhook>;
  /** Oldest first. Of a URL, only the origin is ever shown. */
  listWebhooks(): Promise<Webhook[]>;
  /** Drops what it had not yet delivered. */
  removeWebhook(id: string): Promise<Webhook>;
}

export function messageCalls(api: Connection, project: string): MessageCalls {
  const getChannel = async (channel: string) =>
    present((await api.messages.getChannel({ project, channel })).channel);
  return {
    createChannel: async (name) => present((await api.messages.createChannel({ project, name })).channel),
    getChannel,
    getAgentChannel: (agent) => getChannel(`@${agent}`),
    listChannels: async () => (await api.messages.listChannels({ project })).channels,
    sendMessage: async (input) => present((await api.messages.sendMessage({ project, ...input })).message),
    getMessage: async (id) => present((await api.messages.getMessage({ id })).message),
    getChannelMessages: (channel, { limit, ...options } = {}) =>
      readPages(
        (position) => api.messages.listMessages({ project, channel, ...options, ...position }),
        (page) => page.messages,
        limit,
      ),
    async *watchMessages(channel, { signal: given, afterSequence = 0 } = {}) {
      const position = { project, channel, afterSequence };
      for await (const { messages } of follow(api, given, (signal) =>
        api.messages.watchMessages(position, { signal }),
      )) {
        yield* messages;
        position.afterSequence = messages.at(-1)?.sequence ?? position.afterSequence;
      }
    },
    markChannelRead: async (channel, sequence) =>
      present((await api.messages.markChannelRead({ project, channel, sequence })).channel),
    addWebhook: async (input) => present((await api.messages.addWebhook({ project, ...input })).webhook),
    listWebhooks: async () => (await api.messages.listWebhooks({ project })).webhooks,
    removeWebhook: async (id) => present((await api.messages.removeWebhook({ id })).webhook),
  };
}
