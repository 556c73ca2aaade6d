import { randomInt } from 'node:crypto';
import type { Runner } from '@steward/api/internal/agent_registry/v1/run';
import type { RunnerRecord } from '../records';
import type { Store } from '../store';

/** A runner reports every 10 seconds. */
const ALIVE_MS = 35_000;

export async function reportRunner({ runners }: Store, cluster: string, runner: Runner, leaving: boolean) {
  const _id = `${cluster}/${runner.id}`;
  const record = { ...runner, cluster, expiresAt: new Date(Date.now() + ALIVE_MS) };
  await (leaving ? runners.deleteOne({ _id }) : runners.replaceOne({ _id }, record, { upsert: true }));
}

export function liveRunners({ runners }: Store, cluster: string): Promise<RunnerRecord[]> {
  return runners.find({ cluster, expiresAt: { $gt: new Date() } }).toArray();
}

/** Set if every runner is low on something, so that work would find none to take it. */
export async function commonShortage(store: Store, cluster: string): Promise<string | undefined> {
  const runners = await liveRunners(store, cluster);
  const [first] = runners;
  return first && runners.every(({ shortage }) => shortage)
    ? `${first.host} ${first.shortage ?? ''}`
    : undefined;
}

/** How many more tasks' sessions the runners can take, and a slot for one. Undefined if a runner has no limit. */
export async function slotsOnRunners(store: Store, cluster: string) {
  const runners = await liveRunners(store, cluster);
  const all = runners.reduce((sum, { slots, shortage }) => sum + (shortage ? 0 : (slots ?? Infinity)), 0);
  if (runners.length === 0 || all === Infinity) return undefined;
  const sessions = await store.sessions
    .find({ cluster, running: true, kind: { $in: ['task', 'review'] } }, { projection: { runnerSlot: 1 } })
    .toArray();
  // A session that began while there was no limit takes up room without a slot.
  const room = Math.max(0, all - sessions.length);
  const taken = sessions.flatMap(({ runnerSlot }) => runnerSlot ?? []).sort((a, b) => a - b);
  // It picks one of the first `room` free slots: no more callers than that can win, and few pick the same.
  return { room, pick: () => taken.reduce((slot, it) => (it <= slot ? slot + 1 : slot), randomInt(room)) };
}
