import type { GetStaleIssuesResponse } from '@steward/api/git/v1/project';
import { trackerOf } from '@steward/forge';
import { untrusted } from '@steward/prompts';
import { rethrowAsUnavailable } from '../forge/connections';
import type { ProjectRecord } from '../projects/project';
import type { Context } from '../projects/repositories';

const MOST_LISTED = 1000;
const REPORT_LENGTH = 40_000;

/** The open issues and pull requests to which nothing has happened for some days. It writes nothing to the forge. */
export async function getStaleIssues(
  { forges }: Context,
  project: ProjectRecord,
  { days, exceptLabels }: { days: number; exceptLabels: string[] },
): Promise<GetStaleIssuesResponse> {
  const open = await trackerOf(await forges(project))
    .everythingOpen()
    .catch(rethrowAsUnavailable);
  const excepted = new Set(exceptLabels.map((label) => label.toLowerCase()));
  const stale = open
    .filter(({ updatedAt }) => Date.now() - +updatedAt >= days * 24 * 3600_000)
    .filter(({ labels }) => !labels.some((label) => excepted.has(label.toLowerCase())))
    .sort((a, b) => +a.updatedAt - +b.updatedAt || a.number - b.number);
  const issues = stale.slice(0, MOST_LISTED);
  const lines = issues.map(
    ({ number, isPull, updatedAt, title }) =>
      `${isPull ? 'pull request' : 'issue'} #${number}, quiet since ${updatedAt.toISOString().slice(0, 10)}: ${title.replace(/\s+/g, ' ')}`,
  );
  const report =
    lines.length > 0 ? untrusted('The list, with their titles', lines.join('\n'), REPORT_LENGTH) : '';
  return { issues, staleCount: stale.length, openCount: open.length, report };
}
