import { continueAsNew, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';

export interface LockfilesInput {
  projectId: string;
  target: string;
}

interface Change {
  taskId: string;
  commit: string;
}

/** The two as merged, or why they stay a conflict. */
export interface Regenerated {
  merged?: string;
  problem?: string;
}

export interface LockfileActivities {
  /** The changes that wait, in the queue's order, and what the queue builds on. */
  listLockfileConflicts(
    queue: LockfilesInput,
  ): Promise<{ base: string; changes: (Change & { alone: boolean })[] }>;
  regenerateLockfiles(job: LockfilesInput & { base: string; commit: string }): Promise<Regenerated>;
  finishRegeneration(result: Change & { problem?: string }): Promise<void>;
}

const wake = defineSignal('wake');
const retry = { initialInterval: '500 ms', maximumInterval: '10 seconds' } as const;

const records = proxyActivities<LockfileActivities>({ startToCloseTimeout: '1 minute', retry });
const tools = proxyActivities<LockfileActivities>({
  startToCloseTimeout: '365 days',
  heartbeatTimeout: '10 seconds',
  retry,
});

/**
 * Regenerates the lockfiles of one queue's changes. Each is done on top of those before it, so that all can land
 * together, where on the bare target each landing would undo the work for the rest.
 */
export async function lockfileConflicts(queue: LockfilesInput): Promise<void> {
  const seen = { wake: false };
  setHandler(wake, () => void (seen.wake = true));
  const regenerate = (base: string, commit: string) => tools.regenerateLockfiles({ ...queue, base, commit });

  const { base, changes } = await records.listLockfileConflicts(queue);
  let top = base;
  for (const { taskId, commit, alone } of changes) {
    const onto = alone ? base : top;
    let result = await regenerate(onto, commit);
    if (result.merged && onto === top) top = result.merged;
    // Only a conflict with the target itself is held against a change.
    if (!result.merged && onto !== base) result = await regenerate(base, commit);
    await records.finishRegeneration({ taskId, commit, problem: result.problem });
  }
  if (seen.wake || changes.length > 0) await continueAsNew<typeof lockfileConflicts>(queue);
}
