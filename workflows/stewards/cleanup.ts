import { proxyActivities } from '@temporalio/workflow';
import type { Submission } from './docs';
import { longRunningActivity, reported, type RunInput, type RunResult } from './run';
import { withWorkspace } from './workspace';

export interface CleanupActivities {
  /** A change that is up for review, or the target, or why there is nothing to do. */
  chooseScan: (run: RunInput) => Promise<{ change?: { taskId: string; commit: string }; skip?: string }>;
}

export interface LedgerActivities {
  checkChange: (run: RunInput, change: { taskId: string; commit: string }) => Promise<RunResult>;
  scanDeadCode: (run: RunInput) => Promise<void>;
  submitLedger: (run: RunInput) => Promise<Submission>;
  recordProposals: (run: RunInput, change: Submission) => Promise<RunResult>;
}

const { chooseScan } = proxyActivities<CleanupActivities>(longRunningActivity);

/** Checks a task that is up for review, or else brings the ledger of dead code up to date. */
export function cleanupRun(run: RunInput): Promise<RunResult> {
  return reported(run, async () => {
    const { change, skip } = await chooseScan(run);
    if (skip) return { status: 'completed', summary: skip };
    if (change)
      return withWorkspace(run, ({ checkChange }: LedgerActivities) => checkChange(run, change), change);

    return withWorkspace(run, async ({ scanDeadCode, submitLedger, recordProposals }: LedgerActivities) => {
      await scanDeadCode(run);
      return recordProposals(run, await submitLedger(run));
    });
  });
}
