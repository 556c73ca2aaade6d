import { present } from '@steward/api';
import type { ClaimForSessionResponse } from '@steward/api/internal/task/v1/work';
import type { Task } from '@steward/api/task/v1/task';
import { gateCommand } from '@steward/service';
import type { SessionInput } from '@steward/workflows';
import { retryWhileUnavailable, type Context } from '../../host';
import { openWorkspace, runConfiguredFilters, type Capture, type SessionResult } from '../../workspace';
import { agentContext, agentProgram } from '../agent/context';
import type { Inbox } from '../agent/inbox';
import { deadEditsSoFar, flagTask, isFlagged } from '../dead-code/dead-edits';
import { conclude, type Finished } from './conclude';
import type { StartedSession } from './lifecycle';
import { describeWorkspace, reviewBrief, toldBrief } from './prompt';
import { checkWork, converse, runScript, type Job } from './providers';

type Assignment = Awaited<ReturnType<typeof openTaskWorkspace>>;

/** Opens the workspace for a task, a fix or a review, and gathers what the agent's work there needs. */
export async function openTaskWorkspace(
  context: Context,
  input: SessionInput,
  claim: ClaimForSessionResponse,
  started: StartedSession,
) {
  const { peers } = context;
  const { projectId, taskId, fence } = input;
  const { target, beneath } = claim;
  const { session, resume, prompt, signal } = started;
  const task = present(claim.task);
  const kind: Finished['kind'] = session.kind === 'review' ? 'review' : task.fixes ? 'fix' : 'task';
  // A stacked change is reviewed against what is beneath it, until it has to be merged with the target.
  const mayBeStacked = kind === 'review' && !claim.resync;
  const [stack, submitted] = await retryWhileUnavailable(signal, () =>
    Promise.all([
      mayBeStacked ? peers.tree.findBase({ projectId, target, commit: task.commit, beneath }) : undefined,
      kind === 'fix' ? failedCommit(context, task) : task.commit,
    ]),
  );
  const base = stack?.base;
  const workspace = await openWorkspace(
    context,
    {
      ...input,
      kind: 'task',
      branch: present(task.branch),
      folder: `${taskId}-${fence}`,
      preferredFolder: resume?.folder,
      target,
      base,
      commit: task.commit,
      mergeTarget: kind !== 'task' && !base,
    },
    started,
  );
  return {
    workspace,
    task,
    kind,
    targetName: target,
    base,
    isStacked: stack?.isStacked ?? false,
    submitted,
    started,
    prompt: present(prompt),
  };
}

/** Has the agent work in its workspace, and judges the result. Throws if it is stopped. */
export async function doWork(context: Context, assignment: Assignment, inbox: Inbox): Promise<SessionResult> {
  const { peers } = context;
  const { workspace, task, kind, targetName, base, started, prompt } = assignment;
  const { id: taskId, fence, title } = task;
  const { session, signal } = started;
  const submitted = assignment.submitted ?? workspace.target;
  await workspace.fetch([submitted], signal);
  const gate =
    gateCommand(await retryWhileUnavailable(signal, () => context.getProject(task.projectId))) ?? '';
  const env = { STEWARD_TASK_ID: taskId, STEWARD_TASK_TITLE: title, STEWARD_GATE_COMMAND: gate };
  const isReview = kind === 'review';
  const agent = agentContext(
    context,
    workspace,
    { ...started, prompt, inbox: isReview ? undefined : inbox },
    env,
  );
  const shell = { ...agent.shell, signal };
  const deadEdits = (state?: Capture) =>
    deadEditsSoFar(context, workspace, shell, base ?? workspace.target, state);
  // The task's notes, and so its prompt, have an earlier warning.
  const warning = isReview && !(await isFlagged(context, task, signal)) ? await deadEdits() : undefined;
  if (warning) await flagTask(context, task, task.assignee, warning, signal);
  const brief = [
    isReview && reviewBrief(targetName, assignment.isStacked),
    isReview && toldBrief(task),
    warning,
    describeWorkspace(workspace, targetName),
  ];
  const job: Job = {
    task,
    isReview,
    brief: brief.filter(Boolean).join('\n\n'),
    folder: workspace.folder,
    started,
    deadEdits: kind === 'task' ? deadEdits : undefined,
  };
  function onSnapshot(commit: string) {
    job.onEdit?.();
    return isReview || peers.work.recordWork({ taskId, fence, commit });
  }

  const run = agentProgram(session.program) ? converse : runScript;
  const failure = await workspace
    .withSnapshots(shell, onSnapshot, () => run(context, agent, job))
    .finally(() => runConfiguredFilters(workspace.worktree, { ...workspace.record, shell: agent.shell }));
  if (failure) return failure;
  const state = await workspace.capture();
  // A script cannot be told, so its work is checked only once it is final.
  if (run === runScript && kind === 'task')
    await checkWork(context, agent, { ...job, deadEdits: () => deadEdits(state) });
  const now =
    kind === 'fix' && (await retryWhileUnavailable(signal, () => peers.tasks.getTask({ id: taskId })));
  const isReworded = Boolean(now && now.task?.commitMessage);
  const changeOptional = Boolean(now && now.task?.changeOptional);
  return conclude(workspace, state, { kind, title, targetName, submitted, isReworded, changeOptional });
}

/** The commit that a fix task is to repair. After its first session, its own `commit` has moved on. */
async function failedCommit({ peers }: Context, { fixes, fence, commit }: Task) {
  if (fixes === undefined || fence === 1) return commit;
  return (await peers.tasks.getTask({ id: fixes })).task?.commit;
}
