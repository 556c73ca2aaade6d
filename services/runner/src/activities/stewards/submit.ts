import { isRefusal } from '@steward/api';
import { retryWhileUnavailable, type Context } from '../../host';
import { describeUnfiltered, resultOf, uncapturedWork } from '../../workspace';
import { runInBash, shellOf } from './bash';
import type { Workplace } from './workplace';

/** At most one is set, and none if nothing has changed. */
export interface Submission {
  taskId?: string;
  /** An earlier task of its series, which waits for a person or a fix. */
  behind?: string;
  problem?: string;
}

/** Sends what a run has changed, if anything, through the merge queue. Once for each `key`. */
export async function submitChanges(
  context: Context,
  place: Workplace,
  change: { key: string; title: string; summary: string; series?: string },
): Promise<Submission> {
  const { worktree, workspace, turn, signal } = place;
  const state = await workspace.capture(shellOf(context, place));
  if (state.unfiltered) return { problem: describeUnfiltered(worktree, state.unfiltered) };
  if (state.aside) return { problem: `It ${state.aside.reason}.` };
  const commit = await resultOf(worktree, state, change.title);
  if (commit === place.target) return {};
  const nested = await uncapturedWork(worktree);
  if (nested.length > 0)
    return { problem: `Work inside a nested repository cannot land: ${nested.join(', ')}.` };
  await workspace.push(commit);
  const { projectId, runId, agent } = turn;
  try {
    return await retryWhileUnavailable(signal, () =>
      context.peers.recovery.submitRunWork({ projectId, runId, agent, commit, ...change }),
    );
  } catch (error) {
    if (!isRefusal(error, 'withheld')) throw error;
    return { problem: error.message };
  }
}

/** Puts back all but the files that match, whatever the agent has committed. */
export async function dropEdits(context: Context, place: Workplace, kept: string[]): Promise<void> {
  const paths = ['.', ...kept.map((glob) => `':!${glob}'`)].join(' ');
  const command = `git checkout -q -B "$BRANCH"; git reset -q --soft ${place.target}; git add -A
    git diff --cached --quiet -- ${paths} || git restore -q --source=${place.target} --staged --worktree -- ${paths}`;
  const result = await runInBash(context, place, {
    command,
    env: { BRANCH: place.worktree.branch },
    timeoutMs: 600_000,
  });
  if (result.outcome !== 'exited' || result.exitCode !== 0)
    throw new Error(`the agent's edits could not be put back: ${result.output}`);
}
