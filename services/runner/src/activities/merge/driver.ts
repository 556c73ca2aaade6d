import type { GateRun, QueueName } from '@steward/api/internal/task/v1/queue';
import type { Logger, Peers } from '@steward/service';

/** What a step of one queue works with. */
export interface Driver {
  peers: Peers;
  log: Logger;
  queue: QueueName;
  /** Makes sure that these gates' workflows have been started. */
  runGates: (gates: GateRun[]) => Promise<unknown>;
  /** Begins to fetch commits that this runner may soon be asked to test. */
  prefetch: (commits: string[]) => void;
  beforePush: (tip: string) => void;
}

/** How soon to look again, in milliseconds, or null if there is nothing to wait for. */
export type Pause = number | null;
export const AT_ONCE = 0;

export const ORIGIN = { timeoutMs: 600_000 };
