import { present } from '@steward/api';
import type { FlakyTest } from '@steward/api/task/v1/evidence';
import type { Gate, Queue, SubmitBranchesRequest } from '@steward/api/task/v1/queue';
import type { Task } from '@steward/api/task/v1/task';
import { SLOW, type Connection } from './connection/connection';
import { readPages } from './connection/pages';
import type { Input } from './input';
import type { WaitOptions, WaitResult } from './waits/contract';
import { pushOutcomes } from './waits/verdicts';
import { wait } from './waits/wait';

export interface QueueCalls {
  /**
   * Puts the present tip of each branch of the origin in the queue, all or none, and returns a task for
   * each, in order. Refused with `withheld` if a branch holds the work of a cancelled or deferred task.
   * `#12` or a URL names a pull request, and a branch that has one lands through it.
   */
  submitBranches(
    branches: string[],
    options?: Input<SubmitBranchesRequest, never, 'branches'>,
  ): Promise<Task[]>;
  /** What waits, what is being tested and what needs a person. */
  getQueue(): Promise<Queue>;
  /** Stops new gates and landings. Running gates finish. */
  pauseQueue(): Promise<void>;
  /** Ends a pause, and retries at once whatever the origin rejected. */
  resumeQueue(): Promise<void>;
  /**
   * Lets one exact commit join the queue: by default the one that waits. Never allowed to an agent's
   * token. Refused with `not_awaiting_approval` or `commit_changed`.
   */
  approveTask(id: string, options?: { commit?: string }): Promise<Task>;
  /**
   * From inside a review: `approve` or `reject`, with the reasons. It takes effect when the session ends.
   * Refused with `claim_lost` or `not_under_review`.
   */
  submitReview(id: string, review: { verdict: string; summary: string }): Promise<Task>;
  /** Pushes the tested commits that wait in the mirror, and waits for the outcome. It succeeds if all merge. */
  pushQueue(options?: WaitOptions): Promise<WaitResult>;
  getGate(id: string): Promise<Gate>;
  /** Newest first, and complete unless there is a `limit`. */
  listGates(filter?: { taskId?: string; limit?: number }): Promise<Gate[]>;
  /** The known flaky tests, the one that flaked last first. */
  listFlakyTests(): Promise<FlakyTest[]>;
  /**
   * A gate's output, in pieces, with secrets masked. For a task's id: that of the gate that decided it,
   * or else the newest that held it. With `follow` it goes on until the gate ends.
   */
  readGateLog(id: string, options?: { follow?: boolean; signal?: AbortSignal }): AsyncIterable<string>;
}

export function queueCalls(api: Connection, project: string): QueueCalls {
  return {
    submitBranches: async (branches, options) =>
      (await api.queue.submitBranches({ project, ...options, branches }, SLOW)).tasks,
    getQueue: async () => present((await api.queue.getQueue({ project })).queue),
    async pauseQueue() {
      await api.queue.pauseQueue({ project });
    },
    async resumeQueue() {
      await api.queue.resumeQueue({ project });
    },
    approveTask: async (id, options) => present((await api.queue.approveTask({ ...options, id })).task),
    submitReview: async (id, review) => present((await api.queue.submitReview({ ...review, id })).task),
    async pushQueue(options) {
      const ids = (await api.queue.pushQueue({ project })).tasks.map(({ id }) => id);
      return wait(api, ids, pushOutcomes(ids), options);
    },
    getGate: async (id) => present((await api.queue.getGate({ id })).gate),
    listGates: ({ limit, ...filter } = {}) =>
      readPages(
        (position) => api.queue.listGates({ project, ...filter, ...position }),
        (page) => page.gates,
        limit,
      ),
    listFlakyTests: async () => (await api.queue.listFlakyTests({ project })).tests,
    async *readGateLog(id, { follow, signal } = {}) {
      const ended = signal ? AbortSignal.any([signal, api.closed]) : api.closed;
      for await (const { text } of api.queue.readGateLog({ id, follow }, { signal: ended })) yield text;
    },
  };
}
