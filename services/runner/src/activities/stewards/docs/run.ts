import { present } from '@steward/api';
import type { Finding } from '@steward/api/agent_registry/v1/run';
import type { SyncRunTasksResponse } from '@steward/api/internal/task/v1/recovery';
import type { DocsFinding, DocsReport } from '@steward/docs-scan';
import type { RunEnding, RunInput } from '@steward/workflows';
import { dropEdits, submitChanges, type Submission } from '../submit';
import { inWorkplace } from '../workplace';
import { retryWhileUnavailable, type Context } from '../../../host';
import { checkProse, PAGES } from './prose';
import { scanWorktree } from './scan';
import { tasksFor } from './tasks';

const MOST_FINDINGS = 1000;

/** A docs steward's run. It changes nothing until its end, so after a crash it simply starts over. */
export function tendDocs(context: Context, turn: RunInput, signal: AbortSignal): Promise<RunEnding> {
  const { peers } = context;
  const { projectId, runId, agent } = turn;

  // A setup that fails leaves the docs as readable as they were.
  return inWorkplace(context, turn, { signal }, async (place) => {
    const { docs, checkedCommit } = await retryWhileUnavailable(signal, () =>
      peers.runState.loadRun({ turn }),
    );
    const options = present(docs);
    const prose = await checkProse(context, place, options, checkedCommit);
    if (prose.summary) await dropEdits(context, place, prose.isDone && options.autoFix ? PAGES : []);
    const report = await scanWorktree(context, place, options);
    if ('problem' in report) return { status: 'failed', summary: `The scan failed. ${report.problem}` };

    const scope = options.docsDirectory === '.' ? '' : `${options.docsDirectory}/`;
    const summary = report.fixed
      .slice(0, 50)
      .map(({ file, line, message }) => `- ${file}:${line}: ${message}`)
      .join('\n');
    const change = await submitChanges(context, place, {
      key: 'docs',
      series: `docs-repairs:${scope}`,
      title: 'Repair the docs',
      summary,
    });
    const tasks = await retryWhileUnavailable(signal, () =>
      peers.recovery.syncRunTasks({
        projectId,
        runId,
        agent,
        prefix: 'docs:',
        scope,
        tag: 'docs',
        wanted: tasksFor(report.findings),
        doubts: [...report.unchecked, ...(change.taskId ? [] : report.fixed)].map(({ file, target }) => ({
          file,
          text: target?.slice(0, 200),
        })),
        most: options.createTasksForComplex ? options.maxTasks : 0,
      }),
    );
    const findings = findingsOf(report, change, tasks);
    await retryWhileUnavailable(signal, () => peers.runState.recordFindings({ turn, findings }));
    const isChecked = prose.isDone && !change.behind && !change.problem;
    return {
      status: change.problem ? 'failed' : 'completed',
      taskId: change.taskId,
      checkedCommit: isChecked ? place.target : undefined,
      summary: [summaryOf(report, change, tasks), prose.summary].filter(Boolean).join(' '),
    };
  });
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
  ].slice(0, MOST_FINDINGS);
}

function summaryOf(
  { pages, findings, fixed }: DocsReport,
  { taskId, behind, problem }: Submission,
  { created, closed }: SyncRunTasksResponse,
): string {
  const all = [...fixed, ...findings];
  const [broken, missing] = [
    all.filter(({ kind }) => kind.startsWith('broken')).length,
    all.filter(({ kind }) => kind === 'undocumented-api').length,
  ];
  return [
    `Pages: ${pages}. Broken links: ${broken}. Missing API docs: ${missing}. Other findings: ${all.length - broken - missing}.`,
    taskId && `Submitted the repairs as ${taskId}.`,
    behind && `The repairs were not submitted, as an earlier run's still wait in ${behind}.`,
    problem && `The repairs could not be submitted. ${problem}`,
    created.length > 0 && `Made ${created.join(', ')}.`,
    closed.length > 0 && `Closed ${closed.join(', ')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
