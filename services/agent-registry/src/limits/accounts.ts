import { createHash } from 'node:crypto';
import type { Program } from '@steward/api/internal/agent_registry/v1/session';
import { allOf, newEvent } from '@steward/service';
import type { Filter } from 'mongodb';
import type { Context } from '../context';
import type { PauseRecord } from '../records';
import type { Scope } from '../scope';
import { tellPeople } from '../sessions/inbox';
import type { SessionRecord } from '../sessions/session';
import type { Store } from '../store';

export const obstacles = [
  'usage_limit',
  'not_logged_in',
  'missing_program',
  'bad_model',
  'unreachable',
] as const;

interface Obstacle {
  obstacle: (typeof obstacles)[number];
  detail: string;
  resetsAt?: Date;
}

const FIRST_RETRY_MS = 60_000;
const LONGEST_RETRY_MS = 30 * 60_000;
// A reset that is said to be past would otherwise start sessions as fast as they can fail.
const SHORTEST_PAUSE_MS = 1000;

/**
 * The ids of the pauses that would stop a program. The first is its account's. The second is for one project
 * and model, since a key may be a project's secret.
 */
export function pauseIds(
  { cluster, projectId }: Scope,
  { provider, command, executable, model }: Program,
): [string, string] {
  const id = (...more: unknown[]) =>
    createHash('sha256')
      .update(JSON.stringify([cluster, provider, command ?? '', executable ?? '', ...more]))
      .digest('hex');
  return [id(), id(projectId, model ?? '')];
}

export function currentPauses(store: Store, cluster: string): Promise<PauseRecord[]> {
  return store.pauses
    .find({ cluster, until: { $gt: new Date() } })
    .sort({ until: 1 })
    .toArray();
}

export async function pauseAccount(
  context: Context,
  session: SessionRecord,
  { obstacle: reason, detail, resetsAt }: Obstacle,
): Promise<void> {
  const { store } = context;
  const { cluster, program } = session;
  const { provider, executable } = program;
  const _id = pauseIds(session, program)[reason === 'usage_limit' ? 0 : 1];
  const now = new Date();
  const before = await store.pauses.findOne({ _id, reason, streak: { $gt: 0 } });
  const isSamePause = before && before.until > now;
  // Sessions that ran side by side meet the same obstacle, and that is one pause.
  if (isSamePause && !resetsAt) return;
  const { streak = 0, since = now } = before ?? {};
  const backOff = (first: number) => now.getTime() + Math.min(LONGEST_RETRY_MS, first * 2 ** streak);
  const until = new Date(
    resetsAt ? Math.max(resetsAt.getTime(), backOff(SHORTEST_PAUSE_MS)) : backOff(FIRST_RETRY_MS),
  );
  const narrowed = reason === 'usage_limit' ? {} : { model: program.model, projectId: session.projectId };
  const pause = { cluster, provider, executable, ...narrowed, reason, detail, until, since };
  await store.pauses.updateOne(
    { _id },
    { $set: { ...pause, streak: isSamePause ? streak : streak + 1 }, $setOnInsert: { outbox: [] } },
    { upsert: true },
  );
  if (before) return;
  const next =
    reason === 'usage_limit'
      ? `Work on it resumes by itself at ${until.toISOString()}.`
      : 'It is tried again from time to time, or at once after "steward account resume".';
  await tellPeople(context, session, {
    kind: 'escalation',
    key: `${session._id}/${_id}`,
    content: `${session.agent} cannot use ${executable ?? provider}, and no attempt is spent: ${detail}\n${next}`,
  });
}

/** Ends the pauses that match. */
export async function resume(store: Store, cluster: string, filter: Filter<PauseRecord> = {}): Promise<void> {
  await store.pauses.updateMany(allOf(filter, { cluster, streak: { $gt: 0 } }), {
    $set: { until: new Date(), streak: 0 },
    $push: { outbox: newEvent('limits_changed', { cluster }) },
  });
  store.relay.wake();
}

/** A turn worked, so the next obstacle is news. A pause that another session has just begun stays. */
export function noteAccountWorks(store: Store, session: SessionRecord): Promise<void> {
  return resume(store, session.cluster, {
    _id: { $in: pauseIds(session, session.program) },
    until: { $lte: new Date() },
  });
}
