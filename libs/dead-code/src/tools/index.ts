import { realpath } from 'node:fs/promises';
import pLimit from 'p-limit';
import { cargo } from './cargo';
import { depcheck } from './depcheck';
import { go } from './go';
import { knip } from './knip';
import { ruff } from './ruff';
import { runJob, type JobResult, type Limits } from './run-job';
import { staticcheck } from './staticcheck';
import type { Claim, Project } from './tool';
import { tsPrune } from './ts-prune';
import { vulture } from './vulture';

export type { Claim };

export interface ToolRun {
  tool: string;
  /** A tool that runs in several folders has `ran` if it did in one. `detail` then names the others. */
  outcome: 'ran' | 'absent' | 'failed';
  detail?: string;
  claims: Claim[];
  /** The files of other languages in which it has looked for unused definitions. */
  examined: string[];
}

const TOOLS = [knip, tsPrune, depcheck, vulture, ruff, staticcheck, go, cargo];
const AT_ONCE = 2;

/** Runs the tools that the project has, offline. `timeoutMs` is for each run. Throws if `signal` aborts. */
export async function runTools(given: Project, limits: Limits = {}): Promise<ToolRun[]> {
  // Tools report real paths.
  const project = { ...given, root: await realpath(given.root) };
  const limit = pLimit(AT_ONCE);
  const runs = await Promise.all(
    TOOLS.map(async ({ name, plan }): Promise<ToolRun[]> => {
      const jobs = plan(project);
      if ('absent' in jobs)
        return [{ tool: name, outcome: 'absent', detail: jobs.absent, claims: [], examined: [] }];
      const results = await Promise.all(jobs.map((job) => limit(() => runJob(project, job, limits))));
      return results.length > 0 ? [summarise(name, results)] : [];
    }),
  );
  limits.signal?.throwIfAborted();
  return runs.flat();
}

function summarise(tool: string, results: JobResult[]): ToolRun {
  const failures = results.flatMap((result) => ('failure' in result ? result.failure : []));
  return {
    tool,
    outcome: failures.length === results.length ? 'failed' : 'ran',
    ...(failures.length > 0 && { detail: failures.slice(0, 3).join('; ') }),
    claims: results.flatMap((result) => ('claims' in result ? result.claims : [])),
    examined: results.flatMap((result) => ('claims' in result ? result.examined : [])),
  };
}
