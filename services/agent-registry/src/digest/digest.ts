import { present } from '@steward/api';
import type { Digest, FailedWork } from '@steward/api/agent_registry/v1/digest';
import type { Project } from '@steward/api/git/v1/project';
import type { Outcome, Setback } from '@steward/api/internal/task/v1/outcome';
import type { Context } from '../context';
import type { Scope } from '../scope';
import type { SessionRecord } from '../sessions/session';
import type { Store } from '../store';
import { costing } from './cost';
import { periodOf, readStints, sessionsDuring } from './stints';
import { omission, type ReadWaiting } from './waiting';

export const DEFAULT_SPAN_MS = 24 * 3600_000;
export const DEFAULT_LIMIT = 1000;

interface Wanted {
  since: Date;
  until: Date;
  limit: number;
  periodMs?: number;
}

export type ReadDigest = (cluster: string, project: Project, wanted: Wanted) => Promise<Digest>;

const timeOf = ({ at }: { at: Date | undefined }) => present(at).getTime();
const newestFirst = <T extends { at: Date | undefined }>(items: T[]) =>
  items.sort((a, b) => timeOf(b) - timeOf(a));

export function digestReader({ store, runtime }: Context, readWaiting: ReadWaiting): ReadDigest {
  return async (cluster, project, { since, until, limit, periodMs }) => {
    const scope = { cluster, projectId: project.id };
    const spanMs = Math.max(1, until.getTime() - since.getTime());
    const span = { since, until, periodMs: periodMs ?? spanMs };
    const [sessions, runs, { waiting, omitted }] = await Promise.all([
      sessionsDuring(store, scope, span),
      failedRuns(store, scope, span),
      readWaiting(cluster, project, limit),
    ]);
    const attempts = failedAttempts(
      sessions.filter(({ endedAt }) => endedAt && periodOf(span, endedAt) >= 0),
    );
    const { outcomes } = await runtime
      .peers(cluster)
      .outcomes.getOutcomes({ projectId: project.id, since, until, taskIds: [...attempts.keys()] });
    const tasksOf = ({ id, fixIds }: Outcome) => [id, ...fixIds];
    for (const change of outcomes)
      change.setbacks.push(...tasksOf(change).flatMap((id) => attempts.get(id) ?? []));
    const costs = costing(
      outcomes,
      await readStints(store, scope, span, sessions, outcomes.flatMap(tasksOf)),
    );

    const landed = outcomes.flatMap((change) => {
      const { id, title, agent, commit, landedAt: at, fixIds } = change;
      return at ? { id, title, agent, commit, at, fixes: fixIds.length, cost: costs.ofChange(change) } : [];
    });
    const failed = [...outcomes.flatMap(asFailure), ...runs];
    const failures = [...outcomes.flatMap(({ setbacks }) => setbacks), ...runs].map(({ at }) =>
      periodOf(span, present(at)),
    );
    return {
      project: project.name,
      since,
      until,
      landed: newestFirst(landed).slice(0, limit),
      failed: newestFirst(failed).slice(0, limit),
      waiting,
      cost: costs.total(),
      omitted: [
        ...omission('landed', landed.length - limit),
        ...omission('failed', failed.length - limit),
        ...omitted,
      ],
      periods: Array.from({ length: periodMs ? Math.ceil(spanMs / periodMs) : 0 }, (_, period) => ({
        start: new Date(since.getTime() + period * span.periodMs),
        failures: failures.filter((it) => it === period).length,
        ...costs.ofPeriod(period, (time) => periodOf(span, time)),
      })),
    };
  };
}

/** By task. */
function failedAttempts(ended: SessionRecord[]): Map<string, Setback[]> {
  const attempts = new Map<string, Setback[]>();
  for (const { taskId, outcome, note: detail = '', endedAt: at } of ended)
    if (taskId && outcome === 'failed')
      attempts.set(taskId, [...(attempts.get(taskId) ?? []), { kind: 'attempt_failed', detail, at }]);
  return attempts;
}

function asFailure({ id, title, agent, status, landedAt, setbacks }: Outcome): FailedWork[] {
  const [last] = newestFirst(setbacks);
  if (!last || landedAt || status === 'merged') return [];
  const next = last.kind === 'test_failed' ? `steward queue log ${id}` : `steward task history ${id}`;
  return [{ id, title, agent, ...last, failures: setbacks.length, status, next }];
}

function failedRuns(
  store: Store,
  scope: Scope,
  { since, until }: Omit<Wanted, 'limit'>,
): Promise<FailedWork[]> {
  return store.runs
    .find(
      { ...scope, status: 'failed', endedAt: { $gte: since, $lt: until } },
      { projection: { agent: 1, focus: 1, status: 1, summary: 1, endedAt: 1 } },
    )
    .map(({ _id: id, focus, agent = focus, status, summary: detail = '', endedAt: at }) => {
      const next = `steward run show ${id}`;
      return {
        id,
        title: `A run of ${agent}`,
        agent,
        kind: 'run_failed',
        detail,
        at,
        failures: 1,
        status,
        next,
      };
    })
    .toArray();
}
