import { present } from '@steward/api';
import type { Dependant, FileDiff } from '@steward/api/task/v1/review';
import type { LineComment, Review, Task } from '@steward/api/task/v1/task';
import { SLOW, type Connection } from './connection/connection';
import type { Input } from './input';

export interface DiffOptions {
  /** Only what has changed since a person's last verdict. Refused with `not_reviewed`. */
  sinceReview?: boolean;
  /** Only the files and their counts, with an empty `diff`. */
  stat?: boolean;
  /** Only this file. */
  path?: string;
}

export interface TaskDiff {
  /** The commit that is shown, to give to `approveTask` or `rejectTask`. Unset if the task has no work. */
  commit?: string;
  /** With `sinceReview`, the verdict that it starts from. */
  since?: Review;
  /** In git's format, with secrets masked. A file whose patch passes 16 MiB is cut, and marked `truncated`. */
  diff: string;
  files: Omit<FileDiff, 'patch'>[];
}

export interface Rejection {
  reason: string;
  /** Each is on a line that the diff shows. With `removed`, the line is counted in the old file. */
  comments?: Input<LineComment, 'path' | 'line' | 'text', 'quote'>[];
  /** The commit that was read. Defaults to the one in the queue. */
  commit?: string;
  /** Defer the task, and make no fix task. */
  noFix?: boolean;
  requestId?: string;
}

/** A task and its fix tasks are one change, and the id of the task or of its newest fix names it. */
export interface ReviewCalls {
  /** The whole change against its base, or as it landed, without the changes that it is stacked on. */
  getTaskDiff(id: string, options?: DiffOptions): Promise<TaskDiff>;
  /**
   * Sends one exact commit back to its worker, and returns the original task. The next commit waits for a person.
   * Never allowed to an agent's token. Refused with `not_in_queue`, `commit_changed` or `landing`.
   */
  rejectTask(id: string, rejection: Rejection): Promise<Task>;
  /**
   * Returns a new task, in the queue, that undoes a landing, or the one that is doing so already. Never allowed to
   * an agent's token. Refused with `not_landed` or `already_reverted`.
   */
  revertTask(id: string, options?: { reason?: string }): Promise<Task & { dependants: Dependant[] }>;
  /** What `revertTask` would give as `dependants`. It is refused for the same reasons. */
  previewRevert(id: string): Promise<Dependant[]>;
}

export function reviewCalls(api: Connection): ReviewCalls {
  return {
    async getTaskDiff(id, options) {
      const whole: TaskDiff = { commit: undefined, since: undefined, diff: '', files: [] };
      const replies = api.reviews.readDiff({ ...options, id }, { ...SLOW, signal: api.closed });
      for await (const { commit, since, files } of replies) {
        Object.assign(whole, commit && { commit }, since && { since });
        for (const { patch, ...file } of files) {
          whole.diff += patch;
          whole.files.push(file);
        }
      }
      return whole;
    },
    rejectTask: async (id, rejection) =>
      present((await api.reviews.rejectTask({ ...rejection, id }, SLOW)).task),
    async revertTask(id, options) {
      const { task, dependants } = await api.reviews.revertTask({ ...options, id }, SLOW);
      return { ...present(task), dependants };
    },
    previewRevert: async (id) => (await api.reviews.revertTask({ id, dryRun: true }, SLOW)).dependants,
  };
}
