import { present } from '@steward/api';
import type { Presence } from '@steward/api/agent_registry/v1/presence';
import type { Caller } from '@steward/service';
import type { Context } from '../context';
import type { PresenceRecord } from '../records';
import { listPresence } from './list';
import { useName } from './names';

type Change = Pick<PresenceRecord, 'purpose' | 'application' | 'component'> & {
  agent: string;
  requestId?: string;
};

const KEPT_REQUESTS = 20;

export async function setPresence(
  context: Context,
  caller: Caller,
  projectId: string,
  { agent, requestId, ...fields }: Change,
): Promise<Presence> {
  const { cluster, role, sessionId } = caller;
  const {
    agent: { _id },
    tokenId,
  } = await useName(context, caller, projectId, agent);
  context.runtime.noteActivity({ cluster, role, sessionId, tokenId }, agent);
  await context.store.presence.updateOne(
    { _id, tokenId, ...(requestId && { requests: { $ne: requestId } }) },
    {
      $set: fields,
      ...(requestId && { $push: { requests: { $each: [requestId], $slice: -KEPT_REQUESTS } } }),
    },
  );
  await context.runtime.bus.hint('presence', { cluster, projectId });
  return present((await listPresence(context, { cluster, projectId }, agent))[0]);
}
