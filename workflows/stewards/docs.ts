import { reported, type RunInput, type RunResult } from './run';
import { withWorkspace } from './workspace';

export interface ProseCheck {
  /** Otherwise the next run is given the same pages again. */
  isDone: boolean;
  summary?: string;
}

/** At most one is set, and none if nothing has changed. */
export interface Submission {
  taskId?: string;
  /** An earlier task of its series, which waits for a person or a fix. */
  behind?: string;
  problem?: string;
}

/** The scan's report stays in the workspace, since it may be too large for a workflow's history. */
export interface DocsActivities {
  checkProse: (run: RunInput) => Promise<ProseCheck>;
  /** Applies the fixes too, unless the steward's options say not to. */
  scanDocs: (run: RunInput) => Promise<void>;
  submitRepairs: (run: RunInput) => Promise<Submission>;
  createTasks: (run: RunInput, change: Submission, prose: ProseCheck) => Promise<RunResult>;
}

/** Each step is safe to repeat, so a run that loses its runner starts over. */
export function docsRun(run: RunInput): Promise<RunResult> {
  return reported(run, () =>
    withWorkspace(run, async ({ checkProse, scanDocs, submitRepairs, createTasks }: DocsActivities) => {
      const prose = await checkProse(run);
      await scanDocs(run);
      const change = await submitRepairs(run);
      return createTasks(run, change, prose);
    }),
  );
}
