import { present } from '@steward/api';
import type {
  EmitEventRequest,
  ExplainAgentResponse,
  Run,
  RunStewardRequest,
} from '@steward/api/agent_registry/v1/run';
import type { CleanupRow } from '@steward/api/git/v1/project';
import type { Connection } from './connection/connection';
import { follow } from './connection/follow';
import { readPages } from './connection/pages';
import type { Input } from './input';

export interface RunFilter {
  /** A name. */
  agent?: string;
  /** Any of `queued`, `running`, `waiting`, `completed`, `failed` and `cancelled`. Defaults to all. */
  statuses?: string[];
  /** Defaults to none: the list is complete. */
  limit?: number;
}

/** `agent` is a name or an id. */
export interface RunCalls {
  /** Queues a run now. `dryRun` is for a recovery steward. Refused with `cannot_run`. */
  runSteward(agent: string, options?: Input<RunStewardRequest, never, 'agent'>): Promise<Run>;
  getRun(id: string): Promise<Run>;
  /** Newest first, without their steps and findings. */
  listRuns(filter?: RunFilter): Promise<Run[]>;
  /** Resolves when the run has ended, however it did. It waits through outages, until `signal` aborts. */
  waitForRun(id: string, options?: { signal?: AbortSignal; onProgress?: (run: Run) => void }): Promise<Run>;
  /** Has a failed or cancelled run go on at the step that it stopped at. Refused with `not_resumable` or `cannot_run`. */
  resumeRun(id: string): Promise<Run>;
  /** Answers the question of a playbook's `Ask:`, or only that of `step`. Refused with `no_question`. */
  answerRun(
    id: string,
    answer: 'yes' | 'no',
    options?: { note?: string; step?: number; requestId?: string },
  ): Promise<Run>;
  /** Refused with `ended`. */
  cancelRun(id: string): Promise<Run>;
  /** Why an agent of any role is working or is not, and when a steward runs next. */
  explainAgent(agent: string): Promise<ExplainAgentResponse>;
  /** The next five times of a schedule, as a trigger takes it. */
  explainSchedule(schedule: string, options?: { timezone?: string }): Promise<Date[]>;
  /** The rows of the target's ledger of dead code. Complete unless there is a `limit`. */
  listCleanupRows(filter?: { states?: string[]; limit?: number }): Promise<CleanupRow[]>;
  /**
   * Has a cleanup steward carry out a person's decision on rows of that ledger. The run's `taskId` takes it through
   * the merge queue. `keep` needs a `reason`. Refused with `cannot_run`, `row_closed` or `already_decided`.
   */
  decideCleanup(
    decision: 'remove' | 'keep' | 'later',
    ids: string[],
    options?: { reason?: string; requestId?: string },
  ): Promise<Run>;
  /** The runs of the decisions that have not reached the target yet, oldest first. */
  getPendingCleanup(): Promise<Run[]>;
  /** Fires an event whose `type` starts with `custom.`. Calls that share a `requestId` fire one. */
  emitEvent(event: Input<EmitEventRequest, 'type'>): Promise<{ id: string }>;
}

export function runCalls(api: Connection, project: string): RunCalls {
  return {
    runSteward: async (agent, options) =>
      present((await api.runs.runSteward({ ...options, project, agent })).run),
    getRun: async (id) => present((await api.runs.getRun({ id })).run),
    listRuns: ({ limit, ...filter } = {}) =>
      readPages(
        (position) => api.runs.listRuns({ project, ...filter, ...position }),
        (page) => page.runs,
        limit,
      ),
    async waitForRun(id, { signal: given, onProgress } = {}) {
      let last: Run | undefined;
      for await (const { run } of follow(api, given, (signal) => api.runs.watchRun({ id }, { signal }))) {
        last = present(run);
        onProgress?.(last);
      }
      return present(last);
    },
    resumeRun: async (id) => present((await api.runs.resumeRun({ id })).run),
    answerRun: async (id, answer, options) =>
      present((await api.runs.answerRun({ ...options, id, answer })).run),
    cancelRun: async (id) => present((await api.runs.cancelRun({ id })).run),
    explainAgent: (agent) => api.runs.explainAgent({ project, agent }),
    explainSchedule: async (schedule, options) =>
      (await api.runs.explainSchedule({ ...options, schedule })).nextTimes,
    listCleanupRows: ({ limit, ...filter } = {}) =>
      readPages(
        (position) => api.projects.listCleanupRows({ project, ...filter, ...position }),
        (page) => page.rows,
        limit,
      ),
    decideCleanup: async (decision, ids, options) =>
      present((await api.runs.decideCleanup({ ...options, project, decision, ids })).run),
    getPendingCleanup: async () => (await api.runs.getPendingCleanup({ project })).runs,
    emitEvent: (event) => api.runs.emitEvent({ ...event, project }),
  };
}
