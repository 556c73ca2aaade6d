import { proxyActivities } from '@temporalio/workflow';
import type { Submission } from './docs';
import { longRunningActivity, reported, type RunInput, type RunResult } from './run';
import { withWorkspace } from './workspace';

/** What a person has decided about rows of the ledger. */
export interface CleanupDecision {
  decision: string;
  ids: string[];
  reason?: string;
  by: string;
}

export interface DecisionActivities {
  /** Changes the workspace. Gives the problem if a removal failed its checks, and the ledger now says so. */
  applyDecision: (run: RunInput, decision: CleanupDecision) => Promise<{ problem?: string }>;
  submitDecision: (
    run: RunInput,
    decision: CleanupDecision,
    applied: { problem?: string },
  ) => Promise<RunResult>;
}

export interface CleanupActivities {
  /** A person's decision, a change that is up for review, or the target, or why there is nothing to do. */
  chooseScan: (
    run: RunInput,
  ) => Promise<{ decision?: CleanupDecision; change?: { taskId: string; commit: string }; skip?: string }>;
}

export interface LedgerActivities {
  checkChange: (run: RunInput, change: { taskId: string; commit: string }) => Promise<RunResult>;
  scanDeadCode: (run: RunInput) => Promise<void>;
  submitLedger: (run: RunInput) => Promise<Submission>;
  recordProposals: (run: RunInput, change: Submission) => Promise<RunResult>;
}

const { chooseScan } = proxyActivities<CleanupActivities>(longRunningActivity);

/** Carries out a person's decision, checks a task that is up for review, or else brings the ledger of dead code up to date. */
export function cleanupRun(run: RunInput): Promise<RunResult> {
  return reported(run, async () => {
    const { decision, change, skip } = await chooseScan(run);
    if (skip) return { status: 'completed', summary: skip };
    if (decision)
      return withWorkspace(run, async ({ applyDecision, submitDecision }: DecisionActivities) =>
        submitDecision(run, decision, await applyDecision(run, decision)),
      );
    if (change)
      return withWorkspace(run, ({ checkChange }: LedgerActivities) => checkChange(run, change), change);

    return withWorkspace(run, async ({ scanDeadCode, submitLedger, recordProposals }: LedgerActivities) => {
      await scanDeadCode(run);
      return recordProposals(run, await submitLedger(run));
    });
  });
}
