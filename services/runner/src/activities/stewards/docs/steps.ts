import { present } from '@steward/api';
import type { Finding } from '@steward/api/agent_registry/v1/run';
import type { SyncRunTasksResponse } from '@steward/api/internal/task/v1/recovery';
import type { DocsOptions } from '@steward/api/internal/agent_registry/v1/run';
import { describeCoverage, type DocsFinding, type DocsReport } from '@steward/docs-scan';
import type { DocsActivities, Submission } from '@steward/workflows';
import { recordFindings } from '../activity';
import { describeSubmission, submit } from '../submit';
import type { InWorkspace, RunContext } from '../workspace';
import { checkProse } from './prose';
import { scanWorktree } from './scan';
import { tasksFor } from './tasks';

/** More would not fit in one message. */
const MOST_DOUBTS = 5000;

const scans = new WeakMap<RunContext, { options: DocsOptions; scope: string; report: DocsReport }>();

/** A setup that has failed stops none of these, as it leaves the docs as readable as they were. */
export const docsSteps: InWorkspace<DocsActivities> = {
  checkProse,

  async scanDocs(context) {
    const options = present((await context.peers.runState.loadRun({ run: context.run })).docs);
    const scope = options.docsDirectory === '.' ? '' : `${options.docsDirectory}/`;
    scans.set(context, { options, scope, report: await scanWorktree(context, options) });
  },

  submitRepairs(context) {
    const { scope, report } = present(scans.get(context));
    const summary = report.fixed
      .slice(0, 50)
      .map(({ file, line, message }) => `- ${file}:${line}: ${message}`)
      .join('\n');
    return submit(context, {
      key: 'docs',
      series: `docs-repairs:${scope}`,
      title: 'Repair the docs',
      summary,
    });
  },

  async createTasks(context, change, prose) {
    const { peers, run, workspace } = context;
    const { options, scope, report } = present(scans.get(context));
    const tasks = await peers.recovery.syncRunTasks({
      ...run,
      prefix: 'docs:',
      scope,
      tag: 'docs',
      wanted: tasksFor(report.findings),
      doubts: doubtsOf([...report.unchecked, ...(change.taskId ? [] : report.fixed)]),
      most: options.createTasksForComplex ? options.maxTasks : 0,
    });
    await recordFindings(context, run, findingsOf(report, change, tasks));
    const isChecked = prose.isDone && !change.behind && !change.problem;
    return {
      status: change.problem ? 'failed' : 'completed',
      taskId: change.taskId,
      checkedCommit: isChecked ? workspace.target : undefined,
      summary: [summaryOf(report, change, tasks), prose.summary].filter(Boolean).join(' '),
    };
  },
};

/** What keeps a task open though its findings are gone. With very many, each page stands for all of its own. */
function doubtsOf(items: { file: string; target?: string }[]) {
  return items.length > MOST_DOUBTS
    ? [...new Set(items.map(({ file }) => file))].map((file) => ({ file }))
    : items.map(({ file, target }) => ({ file, text: target?.slice(0, 200) }));
}

function findingsOf(
  { findings, fixed, unchecked }: DocsReport,
  { taskId }: Submission,
  { taskIds }: SyncRunTasksResponse,
): Finding[] {
  const ids = new Map(Object.entries(taskIds));
  const toFinding = ({ kind, file, line, message }: DocsFinding) => ({
    kind,
    file,
    line,
    detail: message.slice(0, 500),
  });
  const rest = findings.map((it) => ({
    ...toFinding(it),
    taskId: ids.get(it.file),
    action: ids.has(it.file) ? 'leave it to a task' : 'none',
  }));
  return [
    ...fixed.map((it) => ({
      ...toFinding(it),
      taskId,
      action: taskId ? 'repair it' : 'none, as the repair was not submitted',
    })),
    ...rest.filter(({ kind }) => kind.startsWith('broken')),
    ...rest.filter(({ kind }) => !kind.startsWith('broken')),
    ...unchecked.map(({ file, line, target, reason }) => ({
      kind: 'unchecked',
      file,
      line,
      detail: [target?.slice(0, 500), reason].filter(Boolean).join(': '),
      action: 'none',
    })),
  ];
}

function summaryOf(
  report: DocsReport,
  change: Submission,
  { created, closed }: SyncRunTasksResponse,
): string {
  const { pages, findings, fixed } = report;
  const all = [...fixed, ...findings];
  const [broken, missing] = [
    all.filter(({ kind }) => kind.startsWith('broken')).length,
    all.filter(({ kind }) => kind === 'undocumented-api').length,
  ];
  return [
    `Pages: ${pages}. Broken links: ${broken}. Missing API docs: ${missing}. Other findings: ${all.length - broken - missing}.`,
    describeCoverage(report),
    describeSubmission('the repairs', change),
    created.length > 0 && `Made ${created.join(', ')}.`,
    closed.length > 0 && `Closed ${closed.join(', ')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
