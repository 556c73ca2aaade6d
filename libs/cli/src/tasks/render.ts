import type { HistoryEntry, Task, TaskMessage } from '@steward/sdk';
import { paint, paintState } from '../output/colour';
import { fields, lines, pad, paragraphs, section, table } from '../output/layout';
import { oneLine, shortCommit } from '../output/text';
import { timestamp } from '../output/time';
import { renderReviews } from '../reviews/render';

/** What the status leaves unsaid. */
function refinementOf(task: Task): string | undefined {
  if (task.status === 'closed') return task.resolution;
  if (task.status === 'review') return task.mergeStatus;
  return task.status === 'open' && task.blockedBy.length > 0 ? 'blocked' : undefined;
}

function stateOf(task: Task, stream?: NodeJS.WriteStream): string {
  const refinement = refinementOf(task);
  return paintState(task.status, stream) + (refinement ? ` (${paintState(refinement, stream)})` : '');
}

export function taskLine(task: Task): string {
  return `${task.id}  ${stateOf(task)}  ${oneLine(task.title)}`;
}

/** One of many lines on standard error, which line up. */
export function progressLine(task: Task): string {
  return `${task.id}  ${pad(stateOf(task, process.stderr), 'review (test_failed)'.length)}  ${oneLine(task.title)}`;
}

export function renderTasks(tasks: Task[], whenEmpty = 'No tasks.'): string {
  return table(
    tasks,
    {
      ID: (it) => it.id,
      PRIORITY: (it) => it.priority,
      STATUS: (it) => stateOf(it) + (it.conflictsWith.length > 0 ? ', will conflict' : ''),
      ASSIGNEE: (it) => it.assignee,
      TITLE: (it) => it.title,
    },
    whenEmpty,
  );
}

export function renderTask(task: Task): string {
  const after = task.after.map((id) => (task.blockedBy.includes(id) ? `${id} (waiting)` : id));
  return paragraphs(
    paint('bold', task.title),
    fields({
      id: task.id,
      status: stateOf(task),
      reason: task.deferredReason,
      detail: task.mergeDetail,
      issue: task.issue?.url,
      'pull request': task.pullRequestUrl,
      priority: task.priority,
      assignee: task.assignee,
      reviewer: task.reviewer,
      fence: task.status === 'in_progress' && task.fence,
      'claimed until': timestamp(task.leaseExpiresAt),
      'not before': task.status === 'open' && timestamp(task.notBefore),
      attempts: task.attempts > 0 && task.attempts,
      resumed: task.resumeCount > 0 && task.resumeCount,
      key: task.key,
      fixes: task.fixes,
      reverts: task.reverts,
      revert: task.revertedBy,
      fix: task.fixId,
      plan: task.planId,
      after: after.join(', '),
      tags: task.tags.join(', '),
      files: task.files.join('\n'),
      target: task.target,
      branch: task.branch,
      commit: shortCommit(task.commit),
      'landed as': shortCommit(task.mergeCommit),
      created: `${timestamp(task.createdAt) ?? ''} by ${task.createdBy}`,
      closed: timestamp(task.closedAt),
    }),
    section(
      'Will conflict with',
      lines(...task.conflictsWith.map(({ id, files }) => `${id}  ${oneLine(files.join(', '))}`)),
    ),
    section('Why it needs approval', lines(...task.approvalReasons.map((it) => it.message))),
    section('What may be a secret', lines(...(task.secretHits?.places ?? []))),
    section('Description', task.description),
    section('Acceptance', task.acceptance),
    section('Summary', task.summary),
    section('Commit message', task.commitMessage),
    section('Messages', renderTaskMessages(task.messages)),
    section('Reviews', renderReviews(task.reviews)),
    section('Notes', lines(...task.notes.map((it) => `${timestamp(it.at) ?? ''} ${it.by}: ${it.message}`))),
  );
}

/** Where a message is, as a phrase. */
export function deliveryOf({ state, recipient, deliveredAt, now }: TaskMessage): string {
  if (state === 'delivered')
    return `delivered to ${recipient ?? 'its worker'} at ${timestamp(deliveredAt) ?? ''}`;
  if (state !== 'queued') return state;
  if (!recipient) return "queued for the task's next worker";
  return now ? `queued for ${recipient}, to be given at once` : `queued for ${recipient}'s next turn`;
}

export function renderTaskMessages(messages: TaskMessage[]): string {
  return lines(
    ...messages.map(
      (it) =>
        `${timestamp(it.createdAt) ?? ''} ${it.sender} (${deliveryOf(it)}):\n${it.content.trimEnd().replace(/^/gm, '  ')}`,
    ),
  );
}

export function renderHistory(entries: HistoryEntry[]): string {
  return table(entries, {
    TIME: (it) => timestamp(it.at),
    BY: (it) => it.by,
    ACTION: (it) => paintState(it.action),
    DETAIL: (it) => it.detail,
  });
}
