import type { Routes, SharedState } from './github-state';

interface Run {
  id: number;
  head_sha: string;
  name: string;
  conclusion: string | null;
  app: { id: number; slug: string };
  output: object;
}

const [ACTIONS, OTHER] = [
  { id: 15368, slug: 'github-actions' },
  { id: 99, slug: 'other-ci' },
];

/** Check runs. One of GitHub Actions is also a job, in the one workflow run of its commit. */
export function checkRoutes({ nextId }: SharedState) {
  const runs: Run[] = [];
  const workflows: { sha: string; attempt: number }[] = [];
  const jobsOf = (sha: string) => [
    ...new Map(
      runs.filter((it) => it.head_sha === sha && it.app === ACTIONS).map((it) => [it.name, it]),
    ).values(),
  ];
  const statusOf = (sha: string) =>
    jobsOf(sha).every(({ conclusion }) => conclusion) ? 'completed' : 'in_progress';

  const routes: Routes = {
    'GET /commits/{ref}/check-runs': ({ ref }) => [
      200,
      { check_runs: runs.filter(({ head_sha }) => head_sha === ref) },
    ],
    'GET /actions/jobs/{job_id}'({ job_id }) {
      const job = runs.find(({ id, app }) => id === Number(job_id) && app === ACTIONS);
      return job
        ? [200, { id: job.id, run_id: workflows.findIndex(({ sha }) => sha === job.head_sha) }]
        : [404];
    },
    'GET /actions/runs/{run_id}': ({ run_id }) => [
      200,
      { status: statusOf(workflows[run_id]!.sha), run_attempt: workflows[run_id]!.attempt },
    ],
    'POST /actions/runs/{run_id}/rerun-failed-jobs'({ run_id }) {
      const workflow = workflows[run_id]!;
      if (statusOf(workflow.sha) !== 'completed') throw new Error('this workflow is already running');
      workflow.attempt++;
      for (const job of jobsOf(workflow.sha))
        if (job.conclusion !== 'success') runs.push({ ...job, id: nextId(), conclusion: null, output: {} });
      return [201, {}];
    },
  };

  const people = {
    /** From GitHub Actions, unless `app` is `other`. */
    report(head_sha: string, name: string, passed: boolean | string, app?: 'other') {
      if (!workflows.some(({ sha }) => sha === head_sha)) workflows.push({ sha: head_sha, attempt: 1 });
      const conclusion = typeof passed === 'string' ? passed : passed ? 'success' : 'failure';
      const output = { title: passed ? 'All pass' : '3 tests fail' };
      return Promise.resolve(
        runs.push({ id: nextId(), head_sha, name, conclusion, output, app: app ? OTHER : ACTIONS }),
      );
    },
    attemptsOn: (commit: string) => workflows.find(({ sha }) => sha === commit)?.attempt,
  };
  return { routes, people, runs };
}
