import { RefusedError, UnavailableError } from '@steward/api';
import type { Project } from '@steward/api/git/v1/project';
import { IssueServiceDefinition, type Intake } from '@steward/api/task/v1/issue';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import type { Store } from '../store';
import { withIntake } from './lease';
import { readWork } from './load';
import type { Look } from './poll';
import { reportOf } from './report';
import { sync, warn } from './sync';

const inProject = z.object({ project: field.projectReference });
const CALL_TIMEOUT_MS = 10 * 60_000;
/** A shorter outage is not worth a person's time. */
const PATIENCE_MS = 5 * 60_000;
const MOST_SHOWN = 5000;

export function issueEndpoint({ store, peers, findProject }: Context): Endpoint {
  return endpoint(IssueServiceDefinition, {
    getIntake: rpc('reader', inProject, async ({ project }, { cluster }) => ({
      intake: await describe(store, await findProject(cluster, project)),
    })),

    syncIssues: rpc('operator', inProject, async (input, { cluster, role, signal }) => {
      const project = await findProject(cluster, input.project);
      const label = project.issueLabel;
      if (!label)
        throw new RefusedError(
          `${project.name} takes in no issues. Run "steward project set --issue-label <name>".`,
          { reason: 'no_issue_label' },
        );
      const call = { signal, timeoutMs: CALL_TIMEOUT_MS };
      const isAsked = role !== 'service';
      await withIntake(store, { cluster, projectId: project.id }, { signal }, (intake) =>
        syncNotingFaults({ store, peers: peers(cluster), project, label, intake, call }, isAsked),
      );
      return { intake: await describe(store, project, isAsked) };
    }),
  });
}

async function syncNotingFaults(look: Look, isThorough: boolean): Promise<void> {
  const { intake } = look;
  const begunAt = new Date();
  try {
    await sync(look, isThorough);
    Object.assign(intake, { begunAt, syncedAt: new Date(), problem: undefined });
  } catch (error) {
    if (!(error instanceof UnavailableError)) throw error;
    const { since = begunAt } = intake.problem ?? {};
    intake.problem = { message: error.message, since };
    if (+begunAt - +since >= PATIENCE_MS)
      await warn(look, `Issues are not being kept up to date: ${error.message}`, String(+since));
  }
}

async function describe(
  store: Store,
  { id: projectId, issueLabel: label }: Project,
  withIssues = true,
): Promise<Intake> {
  const intake = label ? await store.intakes.findOne({ _id: projectId }) : undefined;
  const shown = {
    projectId,
    isOpen: true,
    $or: [{ request: { $exists: true } }, { refusal: { $exists: true } }],
  };
  const options = { sort: { number: -1 }, limit: MOST_SHOWN, projection: { brief: 0, heard: 0 } } as const;
  const records = label && withIssues ? await store.issues.find(shown, options).toArray() : [];
  const workOf = await readWork(store, records);
  return {
    label,
    syncedAt: intake?.syncedAt,
    problem: intake?.problem?.message,
    issues: records.flatMap((record) => {
      const { number, url = '', title = '', taskId, planId, problem } = record;
      const report = reportOf(record, workOf(record));
      return report
        ? { number, url, title, taskId, planId, problem, state: report.state, message: report.text }
        : [];
    }),
  };
}
