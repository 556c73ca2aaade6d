import { isDuplicate, newEvent, newId, serialByKey } from '@steward/service';
import type { ChannelRecord, MessageRecord } from '../records';
import type { Store } from '../store';
import { lastSequence } from './channels';

type Draft = Pick<
  MessageRecord,
  'sender' | 'kind' | 'content' | 'taskId' | 'request' | 'ofState' | 'awaitsTask' | 'permissionId'
>;

/** Returns what appends a message to a channel, once for each request. */
export function messageSender({ messages, relay }: Store) {
  const serially = serialByKey();

  // A number is taken by inserting its message, under a unique index, and only after the one before
  // has been seen. So there is no gap, and no message appears before an earlier one.
  async function append(channel: ChannelRecord, draft: Draft): Promise<MessageRecord> {
    const { _id: channelId, name, cluster, projectId } = channel;
    for (;;) {
      const _id = newId('msg');
      const message: MessageRecord = {
        ...draft,
        _id,
        cluster,
        projectId,
        channelId,
        channel: name,
        sequence: (await lastSequence(messages, channelId)) + 1,
        createdAt: new Date(),
        outbox: [newEvent('message_sent', channel, { channel: name, channelId, messageId: _id })],
      };
      try {
        await messages.insertOne(message);
        relay.wake();
        return message;
      } catch (error) {
        if (!isDuplicate(error)) throw error;
        const earlier = draft.request && (await messages.findOne({ request: draft.request }));
        if (earlier) return earlier;
      }
    }
  }

  // A replica sends one message at a time to each channel, so that only replicas race for a number.
  return (channel: ChannelRecord, draft: Draft) => serially(channel._id, () => append(channel, draft));
}
