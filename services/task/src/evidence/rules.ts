import type { Evidence } from '@steward/api/internal/task/v1/gate';
import type { TestHistory } from '../records';
import type { TaskRecord } from '../tasks/task';

export const QUIET_MS = 14 * 24 * 3600_000;
/** Tests that flake on their own seldom do so in one run. More than this many have a cause in common. */
const MOST_FLAKES_AT_ONCE = 3;
const WRONG_BLAME = 1 / 1000;
const [FEWEST_RETRIES, MOST_RETRIES] = [3, 10];

type Flakes = NonNullable<TestHistory['flakes']>;
type MendTask = Pick<TaskRecord, 'status' | 'resolution' | 'closedAt'>;

/** Whether a pass of the same tree would show these tests to be flaky, and not that the environment was broken. */
export function mayBeFlakes({ tests, anyPassed }: Pick<Evidence, 'tests' | 'anyPassed'>): boolean {
  // A file that is excused as a whole would excuse a syntax error in it.
  if (tests.length === 0 || tests.some(({ name }) => name === '')) return false;
  return tests.length <= (anyPassed ? MOST_FLAKES_AT_ONCE : 1);
}

/** A cancelled task has mended nothing. */
export function mendedAt(task: MendTask | undefined): Date | undefined {
  return task?.status === 'closed' && task.resolution !== 'cancelled' ? task.closedAt : undefined;
}

export function isKnownFlake(flakes: Flakes | undefined, task: MendTask | undefined, now: Date): boolean {
  const last = flakes?.at(-1)?.at;
  return last !== undefined && +now - +last < QUIET_MS && +last > +(mendedAt(task) ?? 0);
}

/** `passes` are when the target's latest passed gates began, newest first, and `isAll` says that there were no more. */
export function countRuns(flakes: Flakes, passes: Date[], isAll: boolean): { flakes: number; runs: number } {
  const since = Math.max(+(flakes[0]?.at ?? 0), isAll ? 0 : +(passes.at(-1) ?? 0));
  const failed = flakes.filter(({ at }) => +at >= since).length;
  return { flakes: failed, runs: failed + passes.filter((at) => +at >= since).length };
}

/** How many failures in a row to excuse, so that these tests alone are very unlikely to cause them all. */
export function retriesFor(counts: { flakes: number; runs: number }[]): number {
  // Laplace's rule of succession, so that a few runs do not pass for certainty.
  const allPass = counts.reduce((chance, { flakes, runs }) => chance * (1 - (flakes + 1) / (runs + 2)), 1);
  const needed = Math.ceil(Math.log(WRONG_BLAME) / Math.log(1 - allPass));
  return needed > 0 ? Math.min(MOST_RETRIES, Math.max(FEWEST_RETRIES, needed)) : MOST_RETRIES;
}

export type Submitted = Pick<TaskRecord, 'status' | 'resolution' | 'fixId'> & { merge?: { arrival: number } };

/** What has become of the changes that a gate tested. `dropped` means that one will never land as it was then. */
export function fateOf(tasks: Submitted[], gateStartedAt: Date): 'landed' | 'waiting' | 'dropped' {
  const isDropped = ({ status, resolution, fixId, merge }: Submitted) =>
    fixId !== undefined ||
    !merge ||
    Math.floor(merge.arrival / 1000) > +gateStartedAt ||
    (status === 'closed' && resolution !== 'merged');
  if (tasks.some(isDropped)) return 'dropped';
  return tasks.every(({ resolution }) => resolution === 'merged') ? 'landed' : 'waiting';
}
