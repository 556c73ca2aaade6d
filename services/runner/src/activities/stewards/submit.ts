import { isRefusal } from '@steward/api';
import type { Submission } from '@steward/workflows';
import { retryWhileUnavailable } from '../../host';
import { contains, describeUnfiltered, resultOf, uncapturedWork, type Worktree } from '../../workspace';
import { runInBash } from './shell';
import type { RunContext } from './workspace';

/** Sends what a run has changed, if anything, through the merge queue. Once for each `key`. */
export async function submit(
  { peers, run, workspace, shell, signal }: RunContext,
  change: { key: string; title: string; summary: string; series?: string },
): Promise<Submission> {
  const { worktree, target } = workspace;
  const state = await workspace.capture(shell);
  if (state.unfiltered) return { problem: describeUnfiltered(worktree, state.unfiltered) };
  const problem = await whyUnsaved(worktree, state);
  if (problem) return { problem };
  const commit = await resultOf(worktree, state, change.title);
  // The target may have moved on while the run waited.
  if (await contains(worktree, target, commit)) return {};
  await workspace.push(commit);
  try {
    return await retryWhileUnavailable(signal, () =>
      peers.recovery.submitRunWork({ ...run, commit, ...change }),
    );
  } catch (error) {
    if (!isRefusal(error, 'withheld')) throw error;
    return { problem: error.message };
  }
}

/** Why no commit can hold all of the work, if none can. */
export async function whyUnsaved(worktree: Worktree, { aside }: { aside?: { reason: string } }) {
  if (aside) return `It ${aside.reason}.`;
  const nested = await uncapturedWork(worktree);
  return nested.length > 0 ? `Work inside a nested repository cannot land: ${nested.join(', ')}.` : undefined;
}

/** A sentence for the run's summary, if there was anything to submit. */
export function describeSubmission(
  what: string,
  { taskId, behind, problem }: Submission,
): string | undefined {
  if (problem) return `Could not submit ${what}. ${problem}`;
  if (behind) return `Did not submit ${what}, as an earlier run's changes still wait in ${behind}.`;
  return taskId && `Submitted ${what} as ${taskId}.`;
}

/** Puts back all but the files that match, whatever the agent has committed. */
export async function dropEdits(context: RunContext, kept: string[]): Promise<void> {
  const { target, worktree } = context.workspace;
  const paths = ['.', ...kept.map((glob) => `':!${glob}'`)].join(' ');
  const command = `git checkout -q -B "$BRANCH"; git reset -q --soft ${target}; git add -A
    git diff --cached --quiet -- ${paths} || git restore -q --source=${target} --staged --worktree -- ${paths}`;
  const result = await runInBash(context, { command, env: { BRANCH: worktree.branch }, timeoutMs: 600_000 });
  if (result.outcome !== 'exited' || result.exitCode !== 0)
    throw new Error(`the agent's edits could not be put back: ${result.output}`);
}
