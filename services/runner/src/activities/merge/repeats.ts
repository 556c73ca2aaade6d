import { createHash } from 'node:crypto';
import type { Init } from '@steward/api';
import type { GateRun, LoadQueueResponse, StoreDecisionRequest } from '@steward/api/internal/task/v1/queue';
import { LRUCache } from 'lru-cache';

type Orders = Init<StoreDecisionRequest>;

/** By queue, what a step would find and decide if nothing had happened since this runner last stored a decision. */
const stored = new LRUCache<string, string>({ max: 1000, ttl: 2000 });

function digestOf({ submissions }: LoadQueueResponse, orders: Orders, gates: GateRun[]): string {
  const { version, memory, order, waiting, suspicions, redGateId, totalSlots } = orders;
  const running = gates.flatMap(({ id, status }) => (status === 'running' ? id : [])).sort();
  return createHash('sha1')
    .update(
      JSON.stringify([
        version,
        memory,
        order,
        waiting,
        suspicions,
        redGateId,
        totalSlots,
        running,
        submissions,
      ]),
    )
    .digest('hex');
}

export function noteStored(state: LoadQueueResponse, orders: Orders, started: GateRun[]): void {
  const gates = [...state.gates.filter(({ id }) => !orders.cancel?.includes(id)), ...started];
  stored.set(JSON.stringify(orders.queue), digestOf(state, { ...orders, version: state.version + 1 }, gates));
}

/** Wake-ups that came during a step cause another, whose write would only compete with the gates that are starting. */
export function isRepeat(state: LoadQueueResponse, orders: Orders): boolean {
  const { start, cancel, flaky, verdicts, guarded, landing } = orders;
  if (landing ?? [start, cancel, flaky, verdicts, guarded].some((list) => list?.length)) return false;
  return stored.get(JSON.stringify(orders.queue)) === digestOf(state, orders, state.gates);
}
