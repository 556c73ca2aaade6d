import { AlreadyExistsError, NotFoundError, present, suggest } from '@steward/api';
import type { Channel } from '@steward/api/agent_registry/v1/message';
import { isDuplicate, newId, scopeOf, type Caller } from '@steward/service';
import { findAgent } from '../agents/agents';
import type { Context } from '../context';
import type { ChannelRecord } from '../records';
import type { Scope } from '../scope';
import type { Store } from '../store';

export const INBOX = 'inbox';

/** The inbox and the agents' channels get their record when they are first asked for. */
async function builtIn({ channels }: Store, { cluster, projectId }: Scope, name: string) {
  const key = { projectId, name };
  const kind = name === INBOX ? 'inbox' : 'agent';
  return (
    (await channels.findOne(key)) ??
    present(
      await channels.findOneAndUpdate(
        key,
        { $setOnInsert: { _id: newId('ch'), cluster, kind, readSequence: 0 } },
        { upsert: true, returnDocument: 'after' },
      ),
    )
  );
}

async function namesIn(store: Store, scope: Scope): Promise<string[]> {
  const [named, agents] = await Promise.all([
    store.channels.distinct('name', { ...scope, kind: 'named' }),
    store.agents.distinct('name', scope),
  ]);
  return [INBOX, ...named, ...agents.map((name) => `@${name}`)];
}

export async function findChannel(
  context: Context,
  caller: Caller,
  { project, channel: reference }: { project: string; channel: string },
): Promise<ChannelRecord> {
  const { store } = context;
  const { channels } = store;
  const { cluster } = caller;
  if (reference.startsWith('@')) {
    const projectId = async () => (await scopeOf(context, caller, project)).projectId;
    const agent = await findAgent(store, cluster, reference.slice(1), projectId);
    return builtIn(store, agent, `@${agent.name}`);
  }
  const byId = reference.startsWith('ch-') && (await channels.findOne({ cluster, _id: reference }));
  if (byId) return byId;
  const scope = await scopeOf(context, caller, project);
  if (reference === INBOX) return builtIn(store, scope, INBOX);
  const byName = await channels.findOne({ ...scope, name: reference });
  if (byName) return byName;
  const hint = suggest(reference, await namesIn(store, scope));
  throw new NotFoundError(`no channel is called "${reference}". ${hint}`, { field: 'channel' });
}

export async function listChannels(store: Store, scope: Scope): Promise<ChannelRecord[]> {
  const [names, stored] = await Promise.all([namesIn(store, scope), store.channels.find(scope).toArray()]);
  const byName = new Map(stored.map((channel) => [channel.name, channel]));
  return Promise.all(names.sort().map(async (name) => byName.get(name) ?? builtIn(store, scope, name)));
}

export async function createChannel(
  { channels }: Store,
  scope: Scope,
  name: string,
  request: string | undefined,
): Promise<ChannelRecord> {
  const taken = new AlreadyExistsError(`this project has a channel called "${name}" already`, {
    field: 'name',
  });
  if (name === INBOX) throw taken;
  const channel: ChannelRecord = {
    _id: newId('ch'),
    ...scope,
    name,
    kind: 'named',
    readSequence: 0,
    request,
  };
  try {
    await channels.insertOne(channel);
    return channel;
  } catch (error) {
    if (!isDuplicate(error, 'name')) throw error;
    const earlier = request && (await channels.findOne({ ...scope, name, request }));
    if (earlier) return earlier;
    throw taken;
  }
}

export async function lastSequence(messages: Store['messages'], channelId: string): Promise<number> {
  const last = await messages.findOne(
    { channelId },
    { sort: { sequence: -1 }, projection: { _id: 0, sequence: 1 } },
  );
  return last?.sequence ?? 0;
}

export async function toChannel({ settledMessages }: Store, channel: ChannelRecord): Promise<Channel> {
  return { ...channel, id: channel._id, lastSequence: await lastSequence(settledMessages, channel._id) };
}
