import { present } from '@steward/api';
import {
  contains,
  describeUnfiltered,
  leftMarkers,
  leftUnresolved,
  mergeMessage,
  nestedWork,
  resultOf,
  whyNoFix,
  type Capture,
  type SessionResult,
  type Workspace,
} from '../../workspace';
import { failed } from './results';

export interface Finished {
  kind: 'task' | 'fix' | 'review';
  title: string;
  targetName: string;
  /** The commit that failed or is under review. */
  submitted: string;
  /** A fix task has been given a commit message. */
  isReworded: boolean;
  changeOptional: boolean;
}

/** Judges the worktree of an agent that says that it is done, and commits what is uncommitted. */
export async function conclude(
  workspace: Workspace,
  state: Capture,
  finished: Finished,
): Promise<SessionResult> {
  const { kind, submitted } = finished;
  const { worktree, target } = workspace;
  const start = present(workspace.start);
  const isOnlyRead = kind === 'review' && start.conflicts.length === 0;
  if (state.unfiltered && !isOnlyRead)
    return { outcome: 'held', note: describeUnfiltered(worktree, state.unfiltered) };
  if (state.aside)
    return failed(`The worker ${state.aside.reason}. The work continues from the task's branch.`, '');
  const nested = await nestedWork(worktree);
  if (nested.length > 0) {
    const summary =
      'Work inside a submodule or a nested repository cannot be saved. Push it to its own remote, or ' +
      `make it ordinary files. It stays on its runner in ${worktree.path}.`;
    return failed(summary, nested.join('\n'));
  }
  if (kind === 'fix') {
    const noFix = await whyNoFix(worktree, start, state, { ...finished, target });
    if (noFix) return { outcome: 'unchanged', note: noFix };
  }
  if (kind !== 'review') {
    const message = state.merging === target ? mergeMessage(finished.targetName) : finished.title;
    return { outcome: 'completed', note: '', commit: await resultOf(worktree, state, message) };
  }

  // The merge was only for reading, so the verdict is on the very commit that was submitted.
  if (isOnlyRead) return { outcome: 'completed', note: '', commit: submitted };
  if (await leftMarkers(worktree, start.conflicts, target, state.tree))
    return failed('The steward left conflict markers.', '');
  const unresolved = await leftUnresolved(worktree, start, state);
  if (unresolved) return failed(`The steward left the conflict in ${unresolved} unresolved.`, '');
  const commit = await resultOf(worktree, state, mergeMessage(finished.targetName));
  const isMerge = (await contains(worktree, commit, submitted)) && (await contains(worktree, commit, target));
  return isMerge
    ? { outcome: 'completed', note: '', commit }
    : failed('The steward did not finish the merge with the target.', '');
}
