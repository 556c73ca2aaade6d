import type { PermissionRequest } from '@steward/api/agent_registry/v1/session';
import { withId } from '../calls';
import type { ChannelRecord } from '../records';
import type { Store } from '../store';

/** Gives each message that tells of a request for permission that request, as it stands now. */
export async function withPermissions<Message extends { permissionId?: string }>(
  { questions, sessions }: Store,
  messages: Message[],
): Promise<(Message & { permission?: PermissionRequest })[]> {
  const ids = messages.flatMap(({ permissionId }) => permissionId ?? []);
  if (ids.length === 0) return messages;
  const asked = await questions.find({ _id: { $in: ids } }).toArray();
  const running = await sessions.distinct('_id', {
    _id: { $in: asked.map((it) => it.sessionId) },
    running: true,
  });
  const byId = new Map(
    asked.map((question) => {
      // A runner that was lost has not withdrawn its question.
      const isLeft = question.expiresAt <= new Date() || !running.includes(question.sessionId);
      const status = question.status === 'pending' && isLeft ? 'expired' : question.status;
      return [question._id, { ...withId(question), status }];
    }),
  );
  return messages.map((message) => ({ ...message, permission: byId.get(message.permissionId ?? '') }));
}

/** How many of a channel's messages after its read mark are requests that wait no longer. */
export async function countAnswered(store: Store, { _id, readSequence }: ChannelRecord, last: number) {
  const requests = await store.settledMessages
    .find(
      { channelId: _id, sequence: { $gt: readSequence, $lte: last }, permissionId: { $exists: true } },
      { projection: { permissionId: 1 } },
    )
    .toArray();
  return (await withPermissions(store, requests)).filter(({ permission }) => permission?.status !== 'pending')
    .length;
}
