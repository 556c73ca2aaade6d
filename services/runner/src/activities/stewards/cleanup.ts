import { present } from '@steward/api';
import type { RunEnding, RunInput } from '@steward/workflows';
import { shellOf } from './bash';
import { dropEdits, submitChanges } from './submit';
import { inWorkplace, type Workplace } from './workplace';
import { pause, retryWhileUnavailable, type Context } from '../../host';
import { findDeadEdits, flagTask, isFlagged } from '../dead-code/dead-edits';
import { scanForDeadCode } from '../dead-code/scan';

const MOST_FINDINGS = 1000;
/** All that a run may change. The project's own tools may have touched more. */
const LEDGER_FILES = ['.steward/backlog.md', '.steward/.gitattributes'];
const POLL_MS = 200;
const MOST_POLLS = 150;

const completed = (summary: string): RunEnding => ({ status: 'completed', summary });

/** A cleanup steward's run: it checks a task that is up for review, or else brings the ledger up to date. */
export async function tendCleanup(context: Context, turn: RunInput, signal: AbortSignal): Promise<RunEnding> {
  const { peers } = context;
  const { run, checkedCommit } = await retryWhileUnavailable(signal, () => peers.runState.loadRun({ turn }));
  const { type, event, data } = present(present(run).trigger);
  if (event === 'task_review_ready') return checkTask(context, turn, data.taskId ?? '', signal);

  const waiting = await earlierUpdate(context, turn, signal);
  if (waiting)
    return completed(`Nothing was scanned, as an earlier update of the ledger still waits in ${waiting}.`);
  const { projectId } = turn;
  const { commit } = await retryWhileUnavailable(signal, async () =>
    peers.mirror.resolveTarget({
      projectId,
      target: present((await peers.projects.getProject({ project: projectId })).project).target,
    }),
  );
  if (type === 'event' && commit === checkedCommit)
    return completed('An earlier run has scanned this commit.');
  return inWorkplace(context, turn, { signal }, (place) => updateLedger(context, place));
}

/** Two updates from one base would conflict. One that is landing is waited for, since its event came first. */
async function earlierUpdate(
  { peers }: Context,
  { projectId, agent }: RunInput,
  signal: AbortSignal,
): Promise<string | undefined> {
  for (let polls = 0; ; polls++) {
    const { tasks } = await retryWhileUnavailable(signal, () =>
      peers.tasks.listTasks({ project: projectId, statuses: ['review'], assignee: agent }),
    );
    if (tasks[0]?.mergeStatus !== 'merging' || polls === MOST_POLLS) return tasks[0]?.id;
    await pause(POLL_MS, signal);
  }
}

async function updateLedger(context: Context, place: Workplace): Promise<RunEnding> {
  const { turn, signal } = place;
  const report = await scanForDeadCode(shellOf(context, place), ['--record']);
  if ('problem' in report) return { status: 'failed', summary: `The scan failed. ${report.problem}` };
  const proposed = report.findings.filter(({ confidence }) => confidence !== 'low');
  await dropEdits(context, place, LEDGER_FILES);
  const { taskId, behind, problem } = await submitChanges(context, place, {
    key: 'ledger',
    series: 'cleanup-ledger',
    title: 'Update the ledger of dead code',
    summary: proposed
      .slice(0, 50)
      .map(({ id, path, symbol }) => `- ${id} ${[path, symbol].filter(Boolean).join(' ')}`)
      .join('\n'),
  });
  const findings = [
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
  ].slice(0, MOST_FINDINGS);
  await retryWhileUnavailable(signal, () => context.peers.runState.recordFindings({ turn, findings }));
  const summary = [
    `New proposals: ${proposed.length}. Known: ${report.known}. Too doubtful to propose: ${report.findings.length - proposed.length}.`,
    ...report.tools.map(({ tool, outcome }) => `${tool}: ${outcome}.`),
    taskId && `Submitted the ledger as ${taskId}.`,
    behind && `The ledger was not submitted, as an earlier update still waits in ${behind}.`,
    problem && `The ledger could not be submitted. ${problem}`,
  ];
  return {
    status: problem ? 'failed' : 'completed',
    taskId,
    checkedCommit: problem || behind ? undefined : place.target,
    summary: summary.filter(Boolean).join(' '),
  };
}

/** For the work of outside and persistent agents. An ephemeral worker's session has checked its own. */
async function checkTask(
  context: Context,
  turn: RunInput,
  id: string,
  signal: AbortSignal,
): Promise<RunEnding> {
  const { peers } = context;
  const [found, { agents }] = await retryWhileUnavailable(signal, () =>
    Promise.all([peers.tasks.getTask({ id }), peers.agents.listAgents({ project: turn.projectId })]),
  );
  const task = present(found.task);
  const worker = agents.find(({ name }) => name === task.assignee);
  const { commit } = task;
  const isChecked = worker?.workerMode === 'ephemeral' && !worker.outside;
  if (!commit || task.runId || isChecked || (await isFlagged(context, task, signal)))
    return completed(`${id} needs no check.`);

  return inWorkplace(context, turn, { signal, commit: () => Promise.resolve(commit) }, async (place) => {
    const { worktree, target } = place;
    const base = await worktree.ask(['merge-base', target, commit], { accept: [1] });
    const warning =
      base && base !== commit
        ? await findDeadEdits(worktree, shellOf(context, place), base, commit)
        : undefined;
    if (!warning) return completed(`${id} was not found to edit only dead files.`);
    await flagTask(context, task, task.assignee, warning, signal);
    const findings = [
      { kind: 'dead-edit', taskId: id, detail: warning.slice(0, 500), action: 'flag the task' },
    ];
    await retryWhileUnavailable(signal, () => peers.runState.recordFindings({ turn, findings }));
    return completed(`${id} edits only dead files, and has been flagged.`);
  });
}
