import { present } from '@steward/api';
import type { CleanupReport } from '@steward/dead-code';
import type { CleanupActivities, LedgerActivities } from '@steward/workflows';
import { taskOf, tries, type Context } from '../../host';
import { findDeadEdits, flagTask, isFlagged } from '../dead-code/dead-edits';
import { scanForDeadCode } from '../dead-code/scan';
import { failure, notYet, recordFindings } from './activity';
import { describeSubmission, dropEdits, submit } from './submit';
import type { InWorkspace, RunContext } from './workspace';

/** All that a run may change. The project's own tools may have touched more. */
export const LEDGER_FILES = ['.steward/backlog.md', '.steward/.gitattributes'];
/** About half a minute. */
const TRIES_WHILE_LANDING = 10;

const reports = new WeakMap<RunContext, CleanupReport>();
const proposalsIn = ({ findings }: CleanupReport) =>
  findings.filter(({ confidence }) => confidence !== 'low');

export function cleanupActivities(context: Context): CleanupActivities {
  const { peers, runtime } = context;

  /** For the work of outside and persistent agents. An ephemeral worker's session has checked its own. */
  async function changeToCheck(project: string, taskId: string) {
    const [task, { agents }] = await Promise.all([
      taskOf(context, taskId),
      peers.agents.listAgents({ project }),
    ]);
    const worker = agents.find(({ name }) => name === task.assignee);
    const isChecked = worker?.workerMode === 'ephemeral' && !worker.outside;
    if (!task.commit || task.runId || isChecked || (await isFlagged(context, task, runtime.stopping)))
      return { skip: `${taskId} needs no check.` };
    return { change: { taskId, commit: task.commit } };
  }

  return {
    async chooseScan(run) {
      const { projectId, agent } = run;
      const { run: report, checkedCommit } = await peers.runState.loadRun({ run });
      const { type, event, data, by = '' } = present(report?.trigger);
      // An agent can fire an event with any data, so only a request counts.
      if (type === 'manual' && data.decision)
        return {
          decision: { decision: data.decision, ids: present(data.ids).split(' '), reason: data.reason, by },
        };
      if (event === 'task_review_ready') return changeToCheck(projectId, data.taskId ?? '');

      // Two updates from one base would conflict. One that is landing is waited for, since its event came first.
      const { tasks } = await peers.tasks.listTasks({
        project: projectId,
        statuses: ['review'],
        assignee: agent,
      });
      const [earlier] = tasks;
      if (earlier?.mergeStatus === 'merging' && tries() < TRIES_WHILE_LANDING)
        throw notYet(`An earlier update of the ledger is landing as ${earlier.id}.`);
      if (earlier)
        return {
          skip: `Nothing was scanned, as an earlier update of the ledger still waits in ${earlier.id}.`,
        };
      const { target } = await context.getProject(projectId);
      const { commit } = await peers.mirror.resolveTarget({ projectId, target });
      return type === 'event' && commit === checkedCommit
        ? { skip: 'An earlier run has scanned this commit.' }
        : {};
    },
  };
}

export const ledgerSteps: InWorkspace<LedgerActivities> = {
  async checkChange(context, { taskId, commit }) {
    const { run, shell, signal } = context;
    const { worktree, target } = context.workspace;
    const base = await worktree.ask(['merge-base', target, commit], { accept: [1] });
    const warning =
      base && base !== commit && (await findDeadEdits(run.projectId, worktree, shell, base, commit));
    if (!warning) return { status: 'completed', summary: `${taskId} was not found to edit only dead files.` };
    const task = await taskOf(context, taskId);
    await flagTask(context, task, task.assignee, warning, signal);
    const finding = { kind: 'dead-edit', taskId, detail: warning.slice(0, 500), action: 'flag the task' };
    await recordFindings(context, run, [finding]);
    return { status: 'completed', summary: `${taskId} edits only dead files, and has been flagged.` };
  },

  async scanDeadCode(context) {
    const report = await scanForDeadCode(context.shell, ['--record']);
    if ('problem' in report) throw failure(`The scan failed. ${report.problem}`);
    reports.set(context, report);
  },

  async submitLedger(context) {
    await dropEdits(context, LEDGER_FILES);
    const summary = proposalsIn(present(reports.get(context)))
      .slice(0, 50)
      .map(({ id, path, symbol }) => `- ${id} ${[path, symbol].filter(Boolean).join(' ')}`)
      .join('\n');
    return submit(context, {
      key: 'ledger',
      series: 'cleanup-ledger',
      title: 'Update the ledger of dead code',
      summary,
    });
  },

  async recordProposals(context, change) {
    const { taskId, behind, problem } = change;
    const report = present(reports.get(context));
    const proposed = proposalsIn(report);
    await recordFindings(context, context.run, [
      ...proposed.map(({ id, kind, path, symbol, confidence, evidence }) => ({
        kind: `dead-${kind}`,
        file: path,
        detail: `${id}${symbol ? ` ${symbol}` : ''} (${confidence}): ${evidence}`.slice(0, 500),
        taskId,
        action: taskId ? 'propose it in the ledger' : 'none, as the ledger was not submitted',
      })),
      ...report.problems.map(({ line, problem: detail }) => ({
        kind: 'unreadable-row',
        file: LEDGER_FILES[0],
        line,
        detail,
        action: 'keep it',
      })),
    ]);
    const { live, dead, unchecked, reasons } = report.coverage;
    const summary = [
      `New proposals: ${proposed.length}. Known: ${report.known}. Too doubtful to propose: ${report.findings.length - proposed.length}.`,
      `Files: ${live} live, ${dead} dead, ${unchecked} unchecked.`,
      ...reasons.map(({ files, detail }) => `${files.length} unchecked: ${detail}`),
      ...report.tools.map(({ tool, outcome }) => `${tool}: ${outcome}.`),
      describeSubmission('the ledger', change),
    ];
    return {
      status: problem ? 'failed' : 'completed',
      taskId,
      checkedCommit: problem || behind ? undefined : context.workspace.target,
      summary: summary.filter(Boolean).join(' '),
    };
  },
};
