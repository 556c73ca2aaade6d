import { randomInt } from 'node:crypto';
import type { Store } from '../store';
import { liveRunners } from './runners';

interface Places {
  /** How many more tasks' sessions the runners can take. */
  room: number;
  /** In ascending order. A session that began while there was no limit takes up room without a slot. */
  takenSlots: number[];
}

/** Undefined if one of the runners has no limit. */
export async function placesOnRunners(store: Store, cluster: string): Promise<Places | undefined> {
  const runners = await liveRunners(store, cluster);
  const places = runners.reduce(
    (sum, { places, shortage }) => sum + (shortage ? 0 : (places ?? Infinity)),
    0,
  );
  if (runners.length === 0 || places === Infinity) return undefined;
  const sessions = await store.sessions
    .find({ cluster, running: true, kind: { $in: ['task', 'review'] } }, { projection: { runnerSlot: 1 } })
    .toArray();
  return {
    room: Math.max(0, places - sessions.length),
    takenSlots: sessions.flatMap(({ runnerSlot }) => runnerSlot ?? []).sort((a, b) => a - b),
  };
}

/** One of the first `room` free slots: no more callers than that can win, and few pick the same. */
export function pickSlot({ room, takenSlots }: Places): number {
  return takenSlots.reduce((slot, taken) => (taken <= slot ? slot + 1 : slot), randomInt(room));
}
