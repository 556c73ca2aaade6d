import type { GetTaskStatsResponse, LandingPeriod } from '@steward/api/task/v1/task';
import { allOf } from '@steward/service';
import { visibleTasks } from '../imports/visible';
import { queued } from '../queue/queue';
import type { Store } from '../store';
import { statuses } from './life';

/** When a change was in the queue, in milliseconds. `to` is unset while it is. */
export interface Stay {
  from: number;
  to?: number;
}

export async function taskStats(
  store: Store,
  projectId: string,
  count: number,
  periodMs: number,
): Promise<GetTaskStatsResponse> {
  const visible = await visibleTasks(store, projectId);
  const counts = statuses.map(
    async (status) =>
      [
        status,
        await store.tasks.countDocuments(allOf({ projectId, status }, visible), { hint: 'listing' }),
      ] as const,
  );
  const start = (Math.floor(Date.now() / periodMs) - count + 1) * periodMs;
  const [byStatus, stays] = await Promise.all([
    Promise.all(counts),
    count > 0 ? staysSince(store, projectId, start) : [],
  ]);
  return { counts: Object.fromEntries(byStatus), periods: landingPeriods(stays, start, count, periodMs) };
}

async function staysSince({ tasks }: Store, projectId: string, start: number): Promise<Stay[]> {
  const projection = { closedAt: 1, 'merge.arrival': 1 };
  const found = await Promise.all([
    // A root task that closes with its fix has had no landing of its own.
    tasks
      .find(
        { projectId, closedAt: { $gte: new Date(start) }, resolution: 'merged', fixId: { $exists: false } },
        { projection, hint: 'closed' },
      )
      .toArray(),
    tasks.find({ projectId, 'merge.status': { $in: queued } }, { projection }).toArray(),
  ]);
  return found
    .flat()
    .flatMap(({ merge, closedAt }) => (merge ? { from: merge.arrival / 1000, to: closedAt?.getTime() } : []));
}

export function landingPeriods(
  stays: Stay[],
  start: number,
  count: number,
  periodMs: number,
): LandingPeriod[] {
  const steps = stays
    .flatMap(({ from, to }) => [
      { at: from, by: 1, waited: 0 },
      ...(to === undefined ? [] : [{ at: to, by: -1, waited: to - from }]),
    ])
    .sort((a, b) => a.at - b.at);
  let [next, depth] = [0, 0];
  const until = (end: number) => {
    const [waits, depths]: [number[], number[]] = [[], [depth]];
    for (let step; (step = steps[next]) && step.at < end; next++) {
      depths.push((depth += step.by));
      if (step.by < 0) waits.push(Math.max(0, Math.round(step.waited)));
    }
    const queueDepth = depths.reduce((most, it) => Math.max(most, it));
    return { landed: waits.length, timeToLandMs: waits.sort((a, b) => a - b)[waits.length >> 1], queueDepth };
  };
  until(start);
  return Array.from({ length: count }, (_, index) => ({
    start: new Date(start + index * periodMs),
    ...until(start + (index + 1) * periodMs),
  }));
}
