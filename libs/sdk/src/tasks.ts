import { present } from '@steward/api';
import type {
  CompleteTaskRequest,
  CreateTaskRequest,
  FindSimilarTasksRequest,
  HandOffTaskRequest,
  HistoryEntry,
  ImportedTask,
  RenewClaimRequest,
  SimilarTask,
  Task,
  UpdateTaskRequest,
} from '@steward/api/task/v1/task';
import { SLOW, type Connection } from './connection/connection';
import { readPages } from './connection/pages';
import { importStream, type ImportOptions } from './import-stream';
import type { Input } from './input';
import { withUnread } from './task-messages';

export interface TaskFilter {
  /** Any of `open`, `in_progress`, `review`, `closed` and `deferred`. Defaults to all. */
  statuses?: string[];
  assignee?: string;
  planId?: string;
  tag?: string;
  /** Only the tasks that this steward's run made, and their fixes. */
  runId?: string;
  /** Only tasks with this in their id, or with each of these words in their title, in any letter case. */
  search?: string;
  /** `id`, `title`, `status`, `priority`, `assignee`, `created` or `updated`. A leading `-` reverses it. */
  sort?: string;
  /** Only tasks that can be claimed now. */
  ready?: boolean;
  /** Defaults to none: the list is complete. */
  limit?: number;
}

export interface TaskChanges extends Input<UpdateTaskRequest, never, 'tags' | 'files'> {
  /** Replaces the task's tags. */
  tags?: string[];
  /** Replaces the task's files. */
  files?: string[];
}

/**
 * A write to a claimed task names the claim by `fence`, by `agent` or by both. With neither, the claim
 * must have been made with this token. A claim that has ended is refused with `claim_lost`.
 */
export interface TaskCalls {
  /** Priority defaults to 3. Calls that share a `requestId` create one task, and so do those that share a `key` until it is merged or done. */
  createTask(input: Input<CreateTaskRequest, 'title'>): Promise<Task>;
  /**
   * Creates all of the tasks or none, from JSON Lines or a JSON array of
   * `{title, key?, after?, priority?, description?, acceptance?, tags?, files?}`. A fault names its line.
   * A line whose key and title a task has already gives that task, as `existing`.
   */
  importTasks(jsonLines: string, options?: { requestId?: string }): Promise<ImportedTask[]>;
  /**
   * As `importTasks`, for a text that comes in pieces, in memory that does not grow with it. It yields the tasks in
   * batches once all have been created.
   */
  importTaskStream(text: AsyncIterable<string>, options?: ImportOptions): AsyncIterable<ImportedTask[]>;
  getTask(id: string): Promise<Task>;
  /** Oldest first. */
  getTaskHistory(id: string): Promise<HistoryEntry[]>;
  /** By priority, then age, unless `sort` is given. */
  listTasks(filter?: TaskFilter): Promise<Task[]>;
  /** Up to five tasks that are not closed and have a similar title or share files, best first. */
  findSimilarTasks(subject: Input<FindSimilarTasksRequest, 'title'>): Promise<SimilarTask[]>;
  /**
   * Changes the fields that are given, all of them or none. An agent may update only a task that it holds. A new
   * title, description or criteria reach a worker that is under way as a message, and with `now` at once.
   */
  updateTask(id: string, changes: TaskChanges): Promise<Task>;
  /** Makes `id` wait for `after`. Refused with `dependency_cycle`. */
  addDependency(id: string, after: string): Promise<Task>;
  removeDependency(id: string, after: string): Promise<Task>;
  /**
   * Takes a task, or without `id` the next ready one. A new name becomes an outside agent. Refused with
   * `nothing_ready`, `already_claimed`, `not_ready`, `agent_disabled` or `name_taken`.
   */
  claimTask(input: { agent: string; id?: string; requestId?: string }): Promise<Task>;
  /** Extends a claim by the project's lease. */
  renewClaim(id: string, claim?: Input<RenewClaimRequest>): Promise<Task>;
  /**
   * Sends the work to the merge queue. With none, the task closes as `done` if its agent made it or
   * `noChanges` is set. Otherwise that is refused with `no_work`. If messages are queued, it is refused with
   * `unread_messages`: the error has their text, and they then count as delivered.
   */
  completeTask(id: string, input?: Input<CompleteTaskRequest>): Promise<Task>;
  /** Returns a task to the pool with its work and a note. */
  handOffTask(id: string, input: Input<HandOffTaskRequest, 'message'>): Promise<Task>;
  /** Closes a task as `done` without landing anything, which frees what it blocks. Refused with `landing`. */
  closeTask(id: string, options?: { reason?: string }): Promise<Task>;
  /** Stops its session and takes it out of the queue. Its branch stays, and it keeps blocking. Refused with `landing`. */
  cancelTask(id: string, options?: { reason?: string }): Promise<Task>;
  /** Sets a task aside until it is reopened. Refused with `landing`. */
  deferTask(id: string, options?: { reason?: string }): Promise<Task>;
  /** Brings back a deferred or closed task with fresh attempts. */
  reopenTask(id: string): Promise<Task>;
}

export function taskCalls(api: Connection, project: string): TaskCalls {
  const taskOf = async (call: Promise<{ task: Task | undefined }>) => present((await call).task);
  return {
    createTask: (input) => taskOf(api.tasks.createTask({ project, ...input })),
    importTasks: async (jsonLines, options) =>
      (await api.tasks.importTasks({ project, jsonLines, ...options }, SLOW)).tasks,
    importTaskStream: (text, options) => importStream(api, project, text, options),
    getTask: (id) => taskOf(api.tasks.getTask({ id })),
    getTaskHistory: async (id) => (await api.tasks.getTaskHistory({ id })).entries,
    listTasks: ({ limit, ...filter } = {}) =>
      readPages(
        (position) => api.tasks.listTasks({ project, ...filter, ...position }),
        (page) => page.tasks,
        limit,
      ),
    findSimilarTasks: async (subject) => (await api.tasks.findSimilarTasks({ project, ...subject })).tasks,
    updateTask: (id, { tags, files, ...changes }) =>
      taskOf(
        api.tasks.updateTask({
          ...changes,
          id,
          tags: tags && { values: tags },
          files: files && { values: files },
        }),
      ),
    addDependency: (id, after) => taskOf(api.tasks.addDependency({ id, after })),
    removeDependency: (id, after) => taskOf(api.tasks.removeDependency({ id, after })),
    claimTask: (input) => taskOf(api.tasks.claimTask({ project, ...input })),
    renewClaim: (id, claim) => taskOf(api.tasks.renewClaim({ ...claim, id })),
    completeTask: (id, input) =>
      withUnread(api, { ...input, id }, taskOf(api.tasks.completeTask({ ...input, id }, SLOW))),
    handOffTask: (id, input) => taskOf(api.tasks.handOffTask({ ...input, id }, SLOW)),
    closeTask: (id, options) => taskOf(api.tasks.closeTask({ ...options, id })),
    cancelTask: (id, options) => taskOf(api.tasks.cancelTask({ ...options, id })),
    deferTask: (id, options) => taskOf(api.tasks.deferTask({ ...options, id })),
    reopenTask: (id) => taskOf(api.tasks.reopenTask({ id })),
  };
}
