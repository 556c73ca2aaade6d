import { present, RefusedError } from '@steward/api';
import type { Activity } from '@steward/api/internal/task/v1/claim';
import { agentsOf, hasRole, isDuplicate, requireOwnName, type Caller } from '@steward/service';
import type { AgentRecord } from '../agents/agent';
import { ensureAgent } from '../agents/agents';
import type { Context } from '../context';
import type { PresenceRecord } from '../records';
import type { Scope } from '../scope';

/** An agent that has been silent for this long, and has no claim, is no longer listed and loses its name. */
const IDLE_MS = 30 * 60_000;
export const idleSince = () => new Date(Date.now() - IDLE_MS);
const RECENT_MS = 5 * 60_000;

/** What histories show for Steward itself and for the first admin token. */
const reserved = ['steward', 'admin'];

const taken = (message: string) => new RefusedError(message, { reason: 'name_taken' });

function isStartedBySteward({ role, provider }: AgentRecord): boolean {
  return role === 'steward' || provider !== undefined;
}

/** The names in recent use whose agents are neither removed, nor disabled, nor started by Steward. */
export async function heldNames({ store }: Context, scope: Scope) {
  const recent = { ...scope, bySession: false, lastActivityAt: { $gte: new Date(Date.now() - RECENT_MS) } };
  const records = await store.presence
    .find(recent, { projection: { name: 1, tokenId: 1 }, batchSize: 10_000 })
    .toArray();
  const unrestricted = new Set(
    await store.agents.distinct('_id', {
      _id: { $in: records.map(({ _id }) => _id) },
      maxConcurrentTasks: { $ne: 0 },
      role: { $ne: 'steward' },
      provider: { $exists: false },
    }),
  );
  return records.filter(({ _id }) => unrestricted.has(_id));
}

/**
 * Gives the name to the caller's token unless another holds it, and counts as activity. An operator acts
 * under a name that is held without taking it. Returns the agent and the token that holds its name.
 */
export async function useName(context: Context, caller: Caller, projectId: string, name: string) {
  const { store, runtime } = context;
  const { cluster, tokenId, sessionId } = caller;
  const mayUseAny = hasRole(caller, 'operator') || sessionId !== undefined;
  requireOwnName(caller, name);
  if (!mayUseAny && reserved.includes(name) && caller.name !== name)
    throw taken(`the name ${name} is Steward's own. Choose another.`);
  const scope = { cluster, projectId };
  const agent = present(await ensureAgent(store, scope, name));
  const { _id } = agent;
  if (!mayUseAny && isStartedBySteward(agent))
    throw taken(`${name} is an agent that Steward starts itself. Choose another name.`);

  for (;;) {
    const now = { lastActivityAt: new Date() };
    const held = await store.presence.findOneAndUpdate({ _id, tokenId }, { $max: now });
    if (held) {
      if (held.lastActivityAt < idleSince()) await runtime.bus.hint('presence', scope);
      return { agent, tokenId };
    }
    const other = await store.presence.findOne({ _id });
    if (other?.tokenId === tokenId) continue;
    // All the sessions of one agent share its name.
    if (other && !sessionId && !isStartedBySteward(agent) && !(await isFree(context, other))) {
      if (!hasRole(caller, 'operator')) throw await heldByAnother(context, other);
      await store.presence.updateOne({ _id, tokenId: other.tokenId }, { $max: now });
      return { agent, tokenId: other.tokenId };
    }
    try {
      // If the record has changed since it was judged, this inserts a duplicate and the loop judges it again.
      await store.presence.replaceOne(
        { _id, tokenId: other?.tokenId ?? '', lastActivityAt: other?.lastActivityAt },
        { ...scope, name, tokenId, bySession: sessionId !== undefined, ...now },
        { upsert: true },
      );
      await runtime.bus.hint('presence', scope);
      return { agent, tokenId };
    } catch (error) {
      if (!isDuplicate(error)) throw error;
    }
  }
}

async function claimsOf({ runtime }: Context, { cluster, projectId, name }: PresenceRecord) {
  return (await runtime.peers(cluster).claims.listClaims({ projectId, agent: name })).claims;
}

async function isFree(context: Context, record: PresenceRecord): Promise<boolean> {
  const { tokenId, bySession, lastActivityAt } = record;
  if (bySession || (await context.store.tokens.findOne({ _id: tokenId }))?.revokedAt) return true;
  return lastActivityAt < idleSince() && (await claimsOf(context, record)).length === 0;
}

async function heldByAnother(context: Context, record: PresenceRecord): Promise<RefusedError> {
  const [claim] = await claimsOf(context, record);
  const handOver = claim
    ? `If you are to go on with ${claim.taskId}, have an operator run "steward task handoff ${claim.taskId} ` +
      `--message <note>", which keeps its saved work, and then claim it under your new name. `
    : '';
  return taken(
    `the name ${record.name} is held by another token (${record.tokenId}). Choose another name. ${handOver}` +
      `A name is freed after ${IDLE_MS / 60_000}m with no call and no claim.`,
  );
}

export async function recordActivity({ store }: Context, cluster: string, activities: Activity[]) {
  const { named, everyOf } = agentsOf(activities, 'tokenId', 'name');
  // A call that names nobody does not bring back every name that its token has ever used.
  const filters = [named, everyOf && { ...everyOf, lastActivityAt: { $gte: idleSince() } }].filter(Boolean);
  if (filters.length === 0) return;
  const update = { $max: { lastActivityAt: new Date() } };
  await store.presence.bulkWrite(
    filters.map((whose) => ({ updateMany: { filter: { cluster, ...whose }, update } })),
    { ordered: false, writeConcern: { w: 1, journal: false } },
  );
}
