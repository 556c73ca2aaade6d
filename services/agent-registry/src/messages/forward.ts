import { isRefusal } from '@steward/api';
import type { Context } from '../context';
import type { ChannelRecord, MessageRecord } from '../records';
import type { SessionRecord } from '../sessions/session';
import type { Store } from '../store';

/** The worker whose channel this is, unless it is the sender itself. */
export async function workerOf(
  { agents }: Store,
  { cluster, projectId, kind, name }: ChannelRecord,
  sender: string,
) {
  if (kind !== 'agent' || name === `@${sender}`) return null;
  return agents.findOne({ cluster, projectId, name: name.slice(1), role: 'worker' });
}

/**
 * Queues a message on a worker's tasks, and returns their ids. It is done before the sender has an answer, so
 * that no work is completed between the two. Safe to repeat.
 */
export async function forward(
  { store, runtime }: Context,
  { _id: id, cluster, projectId, sender, content }: MessageRecord,
  to: { agent: string; taskId?: string; now?: boolean },
): Promise<string[]> {
  const { messages } = await runtime
    .peers(cluster)
    .work.forwardMessage({ projectId, id, sender, content, ...to });
  const taskIds = messages.map(({ taskId }) => taskId);
  if (taskIds.length > 0)
    await store.messages.updateOne(
      { _id: id },
      { $addToSet: { forwardedTo: { $each: taskIds } }, $unset: { awaitsTask: '' } },
    );
  return taskIds;
}

/** Gives a session's task what was sent to its worker while that had none. Returns whether there was anything. */
export async function forwardWaiting(context: Context, { projectId, agent, taskId }: SessionRecord) {
  const { channels, messages } = context.store;
  const channel = await channels.findOne({ projectId, name: `@${agent}` });
  if (!channel) return false;
  const waiting = await messages
    .find({ channelId: channel._id, sequence: { $gt: channel.readSequence }, awaitsTask: true })
    .sort({ sequence: 1 })
    .toArray();
  try {
    for (const message of waiting) await forward(context, message, { agent, taskId });
  } catch (error) {
    // The rest wait for the next task.
    if (!isRefusal(error, 'too_many_messages')) throw error;
  }
  return waiting.length > 0;
}
