import type { TaskMessage } from '@steward/api/task/v1/message';
import type { Task } from '@steward/api/task/v1/task';
import { compact } from '../results';

/** The API's statuses by the tools' names for them. */
export const statuses: Record<string, string> = {
  todo: 'open',
  in_progress: 'in_progress',
  in_review: 'review',
  deferred: 'deferred',
  done: 'closed',
};

export function statusOf({ status, resolution }: Pick<Task, 'status' | 'resolution'>): string {
  if (resolution === 'cancelled') return resolution;
  return Object.keys(statuses).find((name) => statuses[name] === status) ?? status;
}

export function workSummary(task: Task) {
  const isHeld = task.status === 'in_progress';
  return compact({
    task_id: task.id,
    title: task.title,
    status: statusOf(task),
    priority: task.priority,
    locked_by: isHeld ? task.assignee : undefined,
    auto_release_at: isHeld ? task.leaseExpiresAt : undefined,
    ready: task.status === 'open' ? task.ready : undefined,
    blocked_by: task.blockedBy,
    conflicts_with: task.conflictsWith.map(({ id, files }) => ({ task_id: id, files })),
  });
}

export function taskMessage({ taskId, kind, sender, content, createdAt }: TaskMessage) {
  return { task_id: taskId, kind, sender, content, at: createdAt };
}

export function workInFull(task: Task) {
  return compact({
    ...workSummary(task),
    description: task.description,
    acceptance: task.acceptance,
    file_paths: task.files,
    tags: task.tags,
    after: task.after,
    plan_id: task.planId,
    issue_url: task.issue?.url,
    fixes: task.fixes,
    branch: task.branch,
    target: task.target,
    summary: task.summary,
    merge_status: task.mergeStatus,
    merge_detail: task.mergeDetail,
    deferred_reason: task.deferredReason,
    notes: task.notes,
    messages: task.messages.map((message) => ({ ...taskMessage(message), state: message.state })),
  });
}
