import { Presence } from '@steward/api/agent_registry/v1/presence';
import { allOf } from '@steward/service';
import type { Context } from '../context';
import type { Scope } from '../scope';
import { idleSince } from './names';

/** The agents that hold a claim or have been active lately, by name. With `agent`, only that one. */
export async function listPresence({ store, runtime }: Context, scope: Scope, agent?: string) {
  const { cluster, projectId } = scope;
  const [{ claims }, sessions] = await Promise.all([
    runtime.peers(cluster).claims.listClaims({ projectId, agent }),
    store.sessions.distinct('_id', { ...scope, running: true }),
  ]);
  const records = await store.presence
    .find(
      allOf(scope, {
        name: agent,
        $or: [
          { bySession: true, tokenId: { $in: sessions } },
          { bySession: false, lastActivityAt: { $gte: idleSince() } },
          { bySession: false, name: { $in: [...new Set(claims.map((claim) => claim.agent))] } },
        ],
      }),
    )
    .toArray();
  const registered = new Set(
    await store.agents.distinct('_id', { _id: { $in: records.map(({ _id }) => _id) } }),
  );

  const byName = new Map<string, Presence>();
  for (const record of records) {
    if (registered.has(record._id))
      byName.set(record.name, Presence.fromPartial({ ...record, agent: record.name }));
  }
  for (const { agent: name, taskId, renewedAt } of claims) {
    const entry = byName.get(name) ?? Presence.fromPartial({ agent: name, projectId });
    byName.set(name, entry);
    entry.taskIds.push(taskId);
    if (renewedAt && !(entry.lastActivityAt && entry.lastActivityAt > renewedAt))
      entry.lastActivityAt = renewedAt;
  }
  return [...byName.values()].sort((a, b) => (a.agent < b.agent ? -1 : 1));
}
