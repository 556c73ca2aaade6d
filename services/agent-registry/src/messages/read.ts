import { EventEmitter } from 'node:events';
import { InvalidInputError, limits, present } from '@steward/api';
import { readPage, whenChanged } from '@steward/service';
import { withId } from '../calls';
import type { Context } from '../context';
import type { ChannelRecord } from '../records';
import type { Store } from '../store';
import { lastSequence } from './channels';
import { withPermissions } from './permissions';

export async function pageAfter(store: Store, channelId: string, after: number, size: number) {
  const found = store.settledMessages
    .find({ channelId, sequence: { $gt: after } }, { sort: { sequence: 1 } })
    .map((record) => ({ ...withId(record), rank: String(record.sequence) }));
  const { records, nextPageToken } = await readPage(found, size);
  return { messages: await withPermissions(store, records), nextPageToken };
}

/** Returns what yields a channel's messages after a number, and then each new one. */
export function messageWatcher({ runtime, store }: Context) {
  const watchers = new Map<EventEmitter, string>();
  runtime.bus.listen(['message_sent'], ({ data }) => {
    for (const [activity, channelId] of watchers) if (channelId === data.channelId) activity.emit('write');
  });

  return async function* (channelId: string, after: number, signal: AbortSignal) {
    const activity = new EventEmitter();
    watchers.set(activity, channelId);
    try {
      let first = true;
      for await (const _ of whenChanged(activity, signal)) {
        for (let more = true; more; first = false) {
          const { messages, nextPageToken } = await pageAfter(store, channelId, after, limits.pageSize);
          if (first || messages.length > 0) yield messages;
          after = messages.at(-1)?.sequence ?? after;
          more = nextPageToken !== undefined;
        }
      }
    } finally {
      watchers.delete(activity);
    }
  };
}

export async function markRead(
  { channels, messages }: Store,
  { _id, name }: ChannelRecord,
  sequence: number,
) {
  const last = await lastSequence(messages, _id);
  if (sequence > last)
    throw new InvalidInputError(`sequence is past the last message of ${name}, which is ${last}`, {
      field: 'sequence',
    });
  const update = { $max: { readSequence: sequence } };
  return present(await channels.findOneAndUpdate({ _id }, update, { returnDocument: 'after' }));
}
