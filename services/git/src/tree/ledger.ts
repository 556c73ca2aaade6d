import type { ListCleanupRowsResponse } from '@steward/api/git/v1/project';
import { LEDGER, Table } from '@steward/dead-code';
import type { ProjectRecord } from '../projects/project';
import type { Context } from '../projects/repositories';

const MOST_PROBLEMS = 20;
const LONGEST_CELL = 1000;

export async function listCleanupRows(
  { repositories }: Context,
  project: ProjectRecord,
  { states, pageSize, pageToken: start }: { states: string[]; pageSize: number; pageToken: number },
): Promise<ListCleanupRowsResponse> {
  const repository = await repositories.open(project);
  const { commit } = await repository.resolve(project.settings.target);
  const { stdout } = await repository.mirror.git(['cat-file', 'blob', `${commit}:${LEDGER}`], {
    accept: [128],
  });
  const { rows, problems } = new Table(stdout);
  const wanted = rows.filter(({ state }) => states.length === 0 || states.includes(state));
  const end = start + pageSize;
  return {
    rows: wanted.slice(start, end).map((row) => ({
      ...row,
      evidence: row.evidence.slice(0, LONGEST_CELL),
      reason: row.reason?.slice(0, LONGEST_CELL),
    })),
    nextPageToken: end < wanted.length ? String(end) : '',
    problems: problems
      .slice(0, MOST_PROBLEMS)
      .map(({ line, problem }) => `Line ${line} cannot be read: ${problem}.`),
  };
}
