import type { Task } from '@steward/api/task/v1/task';

export interface WaitOptions {
  /** Defaults to none. The tasks are read at least once, however short it is. */
  timeoutMs?: number;
  /** Ends the wait, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Called with the first reading, at each change, and when the connection is lost. */
  onProgress?: (progress: WaitProgress) => void;
}

export interface WaitProgress {
  /** The awaited tasks, fix tasks and blockers that were just read or changed. */
  changed: Task[];
  /** The ids of the awaited tasks that have not finished, for `explainTasks`. */
  unfinished: string[];
  finished: number;
  total: number;
  /** False while the wait is trying to reach the stack again. */
  connected: boolean;
}

export interface WaitResult {
  outcome: 'succeeded' | 'failed' | 'timed_out';
  /** One for each id, in order. */
  tasks: Task[];
  /** Why the wait did not succeed. */
  problems: WaitProblem[];
}

export interface WaitProblem {
  taskId: string;
  /** The task at fault: the same one, or one that blocks it. */
  causeId: string;
  /** A sentence for people. */
  message: string;
}

/** A wait throws `UnavailableError` if it cannot begin. Once begun, it outlasts restarts of the stack. */
export interface WaitCalls {
  /**
   * Succeeds when all of the tasks are closed as `merged` or `done`, through any fix rounds. Fails as soon
   * as one is cancelled, deferred or behind such a task. A fix task's id stands for its root.
   */
  waitForTasks(ids: string[], options?: WaitOptions): Promise<WaitResult>;
  /**
   * Waits for each task's first verdict in the merge queue: `merged`, `conflict`, `test_failed`, `rejected`,
   * `failed`, `awaiting_approval` or `awaiting_push`, or that it is closed, deferred or `heldBy` a change
   * beneath it. Returns the tasks as they were at that verdict, and succeeds if all merged.
   */
  waitForVerdicts(ids: string[], options?: WaitOptions): Promise<WaitResult>;
}
