import { setTimeout as sleep } from 'node:timers/promises';
import { limits, StewardError, UnavailableError } from '@steward/api';
import type { Task } from '@steward/api/task/v1/task';
import type { Connection } from '../connection/connection';
import type { WaitOptions, WaitProblem, WaitResult } from './contract';
import { problemWith, type Judge, type Judgement } from './judge';

const FIRST_READING_MS = 30_000;
const EXPLAIN_MS = 2000;
const RECONNECT_MS = 250;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Watches the tasks until the judge says that the wait is over. */
export async function wait(
  api: Connection,
  ids: string[],
  judge: Judge,
  { timeoutMs = Infinity, signal, onProgress }: WaitOptions = {},
): Promise<WaitResult> {
  if (ids.length === 0) return { outcome: 'succeeded', tasks: [], problems: [] };
  const deadline = Date.now() + timeoutMs;
  const expiry = new AbortController();
  const ended = AbortSignal.any([expiry.signal, api.closed, ...(signal ? [signal] : [])]);
  const watched = new Set(ids);
  let timer = setTimeout(() => expiry.abort(), FIRST_READING_MS);
  let latest: Judgement | undefined;
  let connected = true;

  function report({ tasks, unfinished }: Judgement, changed: Task[]): void {
    onProgress?.({
      changed,
      unfinished: unfinished.map(({ id }) => id),
      finished: tasks.length - unfinished.length,
      total: tasks.length,
      connected,
    });
  }

  /** Returns nothing if the tasks have to be watched afresh. */
  async function watch(): Promise<WaitResult | undefined> {
    const known = new Map<string, Task>();
    let changed: Task[] = [];
    for await (const { tasks, more } of api.tasks.watchTasks({ ids: [...watched] }, { signal: ended })) {
      for (const task of tasks) known.set(task.id, task);
      changed = changed.concat(tasks);
      if (more) continue;
      const judgement = judge(known);
      const unwatched = judgement.missing.filter((id) => !watched.has(id));
      for (const id of unwatched) watched.add(id);
      if (unwatched.length > 0) return undefined;
      if (!latest) {
        clearTimeout(timer);
        const left = Math.max(0, deadline - Date.now());
        if (left <= LONGEST_TIMER_MS) timer = setTimeout(() => expiry.abort(), left);
      }
      [latest, connected] = [judgement, true];
      report(judgement, changed);
      changed = [];
      const { over, problems } = judgement;
      if (over)
        return { outcome: problems.length > 0 ? 'failed' : 'succeeded', tasks: judgement.tasks, problems };
    }
    throw new UnavailableError(`${api.access.address} ended the watch`);
  }

  try {
    for (;;) {
      try {
        if (!connected) api.relocate();
        const result = await watch();
        if (result) return result;
      } catch (error) {
        if (!latest || !isInterruption(error)) throw error;
        if (connected) {
          connected = false;
          report(latest, []);
        }
        await sleep(RECONNECT_MS);
        ended.throwIfAborted();
      }
    }
  } catch (error) {
    if (!expiry.signal.aborted) throw error;
    if (!latest) throw new UnavailableError(`${api.access.address} did not answer in time`);
    const { tasks, problems, unfinished } = latest;
    return { outcome: 'timed_out', tasks, problems: [...problems, ...(await stillWaiting(api, unfinished))] };
  } finally {
    clearTimeout(timer);
  }
}

async function stillWaiting(api: Connection, tasks: Task[]): Promise<WaitProblem[]> {
  const ids = tasks.slice(0, limits.pageSize).map(({ id }) => id);
  const { answers } = await api.why
    .explainTasks({ ids }, { timeoutMs: EXPLAIN_MS })
    .catch((error: unknown) => {
      if (!(error instanceof StewardError)) throw error;
      return { answers: [] };
    });
  return tasks.map((task, index) => {
    const [problem, why] = [problemWith(task), answers.at(index)];
    const message =
      why && `${task.id} (${JSON.stringify(task.title)}) has not finished. ${why.message} Next: ${why.next}`;
    return { ...problem, message: message ?? problem.message };
  });
}

/** A stream that is cut short can end with any of gRPC's transport statuses, which carry a cause. */
function isInterruption(error: unknown): boolean {
  if (error instanceof UnavailableError) return true;
  return error instanceof StewardError && error.reason === 'internal' && error.cause !== undefined;
}
