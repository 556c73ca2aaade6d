import { RefusedError } from '@steward/api';
import type { Program } from '@steward/api/internal/agent_registry/v1/session';
import { isDuplicate } from '@steward/service';
import { isDispatched, takesReviews, type AgentRecord } from '../agents/agent';
import { readLimits } from '../limits/admission';
import { takenPoolSlots } from '../limits/pools';
import { slotsOnRunners } from '../runners/runners';
import type { Scope } from '../scope';
import type { Store } from '../store';
import type { Mint } from '../tokens/secret';
import type { SessionRecord } from './session';

const STUCK_AFTER_MS = 30 * 60_000;
const PERMISSION_TIMEOUT_MS = 10 * 60_000;

type Details = Pick<SessionRecord, '_id' | 'kind' | 'slot'> & Partial<SessionRecord>;

/** Takes a slot for a task or a review. */
export async function reserveSession(
  store: Store,
  mint: Mint,
  scope: Scope,
  id: string,
  name: string,
): Promise<SessionRecord> {
  for (;;) {
    const [agent, taken, existing, admit, onRunners] = await Promise.all([
      store.agents.findOne({ ...scope, name }),
      store.sessions.distinct('slot', { ...scope, agent: name, running: true, slot: { $gte: 0 } }),
      store.sessions.findOne({ cluster: scope.cluster, _id: id }),
      readLimits(store, scope),
      slotsOnRunners(store, scope.cluster),
    ]);
    if (existing) return existing;
    const program = agent && (isDispatched(agent) || takesReviews(agent)) && admit(agent).program;
    if (!agent || !program || taken.length >= agent.maxConcurrentTasks)
      throw noSlot(`${name} has no free slot`);
    if (onRunners?.room === 0) throw noSlot('the runners have no free slot');
    const kind = agent.role === 'steward' ? 'review' : 'task';
    const session = await insertSession(store, mint, agent, program, {
      _id: id,
      kind,
      slot: firstFree(taken),
      ...(onRunners && { runnerSlot: onRunners.pick() }),
    });
    if (session) return session;
  }
}

/** Undefined if another session has just taken one of its slots. */
export async function insertSession(
  store: Store,
  mint: Mint,
  agent: AgentRecord,
  program: Program,
  details: Details,
): Promise<SessionRecord | undefined> {
  const { cluster, projectId, name, role, permissions } = agent;
  const reservedAt = new Date();
  const session: SessionRecord = {
    cluster,
    projectId,
    agent: name,
    role,
    program,
    permissions,
    stuckAfterMs: agent.stuckAfterMs ?? STUCK_AFTER_MS,
    permissionTimeoutMs: agent.permissionTimeoutMs ?? PERMISSION_TIMEOUT_MS,
    ...mint.seal(),
    ...(await slotInPool(store, agent)),
    running: true,
    generation: 0,
    sequence: 0,
    transcriptLength: 0,
    rank: `${Number.MAX_SAFE_INTEGER - reservedAt.getTime()}/${details._id}`,
    reservedAt,
    outbox: [],
    ...details,
  };
  try {
    await store.sessions.insertOne(session);
    return session;
  } catch (error) {
    if (isDuplicate(error)) return undefined;
    throw error;
  }
}

async function slotInPool(store: Store, { cluster, pool: name }: AgentRecord) {
  const pool = name && (await store.pools.findOne({ cluster, name }));
  if (!pool) return {};
  const taken = await takenPoolSlots(store, cluster, name);
  if (taken.length >= pool.maxSessions)
    throw noSlot(`the pool ${name} is full, with ${taken.length} sessions`);
  return { pool: name, poolSlot: firstFree(taken) };
}

export function firstFree(taken: unknown[]): number {
  let slot = 0;
  while (taken.includes(slot)) slot++;
  return slot;
}

function noSlot(message: string): RefusedError {
  return new RefusedError(message, { reason: 'no_free_slot' });
}
