import { LRUCache } from 'lru-cache';
import { fromStatus, type Status } from './common';
import { OWN_STATUS } from './conversation';
import { unless } from './errors';
import type { Check, Forge } from './forge';
import { REPO, type Api } from './http';

interface CheckRun {
  id: number;
  name: string;
  conclusion: string | null;
  html_url: string | null;
  output: { title: string | null; summary: string | null };
  app: { id: number; slug?: string } | null;
}

const states: Record<string, Check['state']> = {
  success: 'passed',
  neutral: 'passed',
  skipped: 'skipped',
  action_required: 'needs_person',
  cancelled: 'cancelled',
  stale: 'cancelled',
};
/** A job that hangs is cancelled at its time limit, each time. */
const MOST_ATTEMPTS = 3;

type Rerun = Awaited<ReturnType<Forge['rerun']>>;

export function githubChecks(api: Api): Pick<Forge, 'checks' | 'rerun'> {
  /** By job. A job that is run again gets another id. */
  const asked = new LRUCache<number, Rerun>({ max: 1000, ttl: 600_000 });

  async function rerunJob(id: number): Promise<Rerun | 'busy'> {
    const job = await api.call<{ run_id: number }>(`GET ${REPO}/actions/jobs/{id}`, { id });
    const route = `${REPO}/actions/runs/{id}`;
    const run = await api.call<{ status: string; run_attempt?: number }>(`GET ${route}`, { id: job.run_id });
    // It is running again, or has other jobs to finish first.
    if (run.status !== 'completed') return 'busy';
    if ((run.run_attempt ?? 1) >= MOST_ATTEMPTS) return 'needs_person';
    await api.call(`POST ${route}/rerun-failed-jobs`, { id: job.run_id });
    return 'pending';
  }

  return {
    async checks(ref) {
      const commit = `GET ${REPO}/commits/{ref}`;
      const statuses = await api.list<Status & { state: string }>(
        `${commit}/status`,
        { ref },
        { key: 'statuses' },
      );
      const runs = await api.list<CheckRun>(`${commit}/check-runs`, { ref }, { key: 'check_runs' });
      const newest = new Map(
        runs.toSorted((a, b) => a.id - b.id).map((run) => [`${run.app?.id ?? ''} ${run.name}`, run]),
      );
      return [
        ...statuses.filter((it) => it.context !== OWN_STATUS).map((it) => fromStatus(it, it.state)),
        ...[...newest.values()].map(fromRun),
      ];
    },

    // Only the App that made any other check can ask for it again.
    async rerun({ job }) {
      if (job === undefined) return 'cancelled';
      const state = asked.get(job) ?? (await rerunJob(job).catch(unless(403, 404))) ?? 'cancelled';
      if (state === 'busy') return 'pending';
      if (!asked.has(job)) asked.set(job, state);
      return state;
    },
  };
}

function fromRun({ id, name, conclusion, html_url, output, app }: CheckRun): Check {
  return {
    name,
    state: conclusion === null ? 'pending' : (states[conclusion] ?? 'failed'),
    description: [output.title ?? conclusion, output.summary].filter(Boolean).join('\n'),
    url: html_url ?? undefined,
    app: app?.id,
    job: app?.slug === 'github-actions' ? id : undefined,
  };
}
