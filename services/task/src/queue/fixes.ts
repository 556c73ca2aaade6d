import { limits, present } from '@steward/api';
import { noteBlame } from '../evidence/history';
import { mayPushTo } from '../pull-requests/own/record';
import type { Change } from '../tasks/change';
import { markClosed } from '../tasks/close';
import { newTask, type TaskRecord } from '../tasks/task';
import { deferTask } from '../tasks/withdraw';
import { forgetFailures } from './enqueue';
import { describeFix, summarise, type Failure } from './fix-text';
import { addToReport } from './report';

const MAX_ROUNDS = 3;

/** Takes a failed change out of the queue and makes a task to fix it. Its root stays in review. */
export async function eject(change: Change, task: TaskRecord, failure: Failure): Promise<void> {
  const root = await takeOut(change, task, failure);
  const { gateId } = present(task.merge);
  const failedTests = gateId ? await noteBlame(change, gateId, task._id) : [];
  const description = describeFix(root, failure, failedTests);
  if (root.pull) {
    const excerpt =
      'excerpt' in failure ? failure.excerpt : 'summary' in failure ? failure.summary : undefined;
    // A reviewer's words are on the pull request already.
    root.pull.excerpt = 'comments' in failure && mayPushTo(root) ? undefined : excerpt;
  }
  if (root.pull && !mayPushTo(root)) {
    root.pull.unfixed = description;
    delete root.fixId;
    return;
  }
  // The limit is there to stop a loop that nobody watches, so a person's rejection does not count.
  if (!('comments' in failure || 'issue' in failure))
    return nextRound(change, root, task, task.commit, description);
  const changeOptional = 'issue' in failure || root.pull ? true : undefined;
  addFix(change, root, task, { commit: task.commit, description, continues: task._id, changeOptional });
}

/** For a person's pull request whose failure had only been reported. */
export function fixOnRequest(change: Change, root: TaskRecord, description: string): void {
  addFix(change, root, root, { commit: root.commit, description });
  delete root.pull?.unfixed;
}

/** Ejects a change without a fix task, and returns its root. */
export async function takeOut(change: Change, task: TaskRecord, failure: Failure): Promise<TaskRecord> {
  const root = task.fixes ? await change.get(task.fixes) : task;
  const detail = summarise(failure);
  const { gateId, blame } = failure.status === 'test_failed' ? failure : {};
  const secretHits = 'hits' in failure ? failure.hits : undefined;
  for (const failed of new Set([task, root])) {
    change.move(failed, 'eject', 'steward');
    failed.merge = { ...present(failed.merge), status: failure.status, detail, gateId, blame, secretHits };
    change.record(failed, failure.status, detail);
  }
  change.emit(task, 'merge_failed', { status: failure.status, target: failure.target });
  if (failure.status === 'test_failed')
    change.emit(task, 'change_blamed', { detail, ...(gateId && { gateId }) });
  addToReport(
    await change.queue({ projectId: task.projectId, target: failure.target }),
    'ejected',
    task,
    detail,
  );
  await forgetFailures(change, task);
  if (task !== root) markClosed(change, task, 'finish', 'its change did not land');
  return root;
}

/** Ends a fix task that produced nothing to try. The next starts from the same failure. */
export async function spendFixRound(change: Change, fix: TaskRecord, why: string): Promise<void> {
  markClosed(change, fix, 'finish', `it ${why}`);
  await nextRound(change, await change.get(present(fix.fixes)), fix, fix.fixFrom, fix.description);
}

async function nextRound(
  change: Change,
  root: TaskRecord,
  last: TaskRecord,
  commit: string | undefined,
  description: string,
) {
  const { detail = '' } = present(root.merge);
  const rounds = root.fixRounds ?? 0;
  if (rounds >= MAX_ROUNDS)
    return deferTask(
      change,
      root,
      'fix_rounds_spent',
      `${MAX_ROUNDS} fix tasks did not get it to land: ${detail}`,
    );
  addFix(change, root, last, { commit, description });
  root.fixRounds = rounds + 1;
}

function addFix(
  change: Change,
  root: TaskRecord,
  last: TaskRecord,
  start: Pick<TaskRecord, 'commit' | 'description' | 'continues' | 'changeOptional'>,
): void {
  const { commit, description, continues, changeOptional } = start;
  const { target } = present(root.merge);
  const { cluster, projectId, acceptance, priority, arrival, tags, files, traceparent, runId } = root;
  const fix = newTask({
    cluster,
    projectId,
    acceptance,
    priority,
    arrival,
    tags,
    files,
    traceparent,
    runId,
    target,
    description,
    commit,
    title: `Fix: ${root.title}`.slice(0, limits.title),
    createdBy: 'steward',
    branch: last.branch,
    originCommit: last.originCommit,
    messages: root.messages,
    issue: root.issue,
    fixes: root._id,
    fixFrom: commit,
    continues,
    changeOptional,
    preferredAgent: (continues && last.assignee) ?? root.assignee,
  });
  change.add(fix);
  root.fixId = fix._id;
  change.record(root, 'fix_created', fix._id);
}
