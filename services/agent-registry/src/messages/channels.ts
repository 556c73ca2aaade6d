import { AlreadyExistsError, present } from '@steward/api';
import type { Channel } from '@steward/api/agent_registry/v1/message';
import { newId, scopeOf, type Caller } from '@steward/service';
import { findAgent } from '../agents/agents';
import { searchFor } from '../calls';
import type { Context } from '../context';
import { insertOnce, unknownName } from '../queries';
import type { ChannelRecord } from '../records';
import type { Scope } from '../scope';
import type { Store } from '../store';
import { countAnswered } from './permissions';

export const INBOX = 'inbox';

/** The inbox and the agents' channels get their record when they are first asked for. */
async function builtIn({ channels }: Store, { cluster, projectId }: Scope, name: string) {
  const key = { projectId, name };
  const kind = name === INBOX ? 'inbox' : 'agent';
  const create = { $setOnInsert: { _id: newId('ch'), cluster, kind, readSequence: 0 } } as const;
  const options = { upsert: true, returnDocument: 'after' } as const;
  return (await channels.findOne(key)) ?? present(await channels.findOneAndUpdate(key, create, options));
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
    const agent = await findAgent(store, reference.slice(1), searchFor(context, caller, project));
    return builtIn(store, agent, `@${agent.name}`);
  }
  const byId = reference.startsWith('ch-') && (await channels.findOne({ cluster, _id: reference }));
  if (byId) return byId;
  const scope = await scopeOf(context, caller, project);
  if (reference === INBOX) return builtIn(store, scope, INBOX);
  const byName = await channels.findOne({ ...scope, name: reference });
  return byName ?? unknownName('channel', reference, await namesIn(store, scope));
}

export async function listChannels(store: Store, scope: Scope): Promise<ChannelRecord[]> {
  const [names, stored] = await Promise.all([namesIn(store, scope), store.channels.find(scope).toArray()]);
  const byName = new Map(stored.map((channel) => [channel.name, channel]));
  return Promise.all(names.sort().map(async (name) => byName.get(name) ?? builtIn(store, scope, name)));
}

export function createChannel(store: Store, scope: Scope, name: string, request: string | undefined) {
  const taken = `this project has a channel called "${name}" already`;
  if (name === INBOX) throw new AlreadyExistsError(taken, { field: 'name' });
  const channel: ChannelRecord = {
    _id: newId('ch'),
    ...scope,
    name,
    kind: 'named',
    readSequence: 0,
    request,
  };
  return insertOnce(store.channels, channel, request && { ...scope, name, request }, taken);
}

export async function lastSequence(messages: Store['messages'], channelId: string): Promise<number> {
  const last = await messages.findOne(
    { channelId },
    { sort: { sequence: -1 }, projection: { _id: 0, sequence: 1 } },
  );
  return last?.sequence ?? 0;
}

export async function toChannel(store: Store, channel: ChannelRecord): Promise<Channel> {
  const last = await lastSequence(store.settledMessages, channel._id);
  const after = Math.max(0, last - channel.readSequence);
  const unread =
    after > 0 && channel.kind === 'inbox' ? after - (await countAnswered(store, channel, last)) : after;
  return { ...channel, id: channel._id, lastSequence: last, unread };
}
