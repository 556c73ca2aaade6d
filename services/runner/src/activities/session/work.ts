import { basename } from 'node:path';
import { present } from '@steward/api';
import type { StartSessionResponse } from '@steward/api/internal/agent_registry/v1/session';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import type { ClaimForSessionResponse } from '@steward/api/internal/task/v1/work';
import type { Task } from '@steward/api/task/v1/task';
import type { SessionInput } from '@steward/workflows';
import type { Reporter } from '../agent/reporter';
import { sandboxesFor } from '../agent/sandbox';
import { agentProgram, withSteward } from '../agent/setting';
import { withoutTracked } from '../../workspace/checkout/contents';
import { projectStore, remoteOf } from '../../workspace/checkout/stores';
import { deadEditsSoFar, flagTask, isFlagged } from '../dead-code/dead-edits';
import { retryWhileUnavailable, withSlot, type Context } from '../../host';
import { runConfiguredFilters } from '../../workspace/worktree/capture';
import { createWorktree, ownerOf, worktreeIn } from '../../workspace/worktree/worktree';
import { conclude } from './conclude';
import { largeFilesOf } from '../../workspace/large-files';
import { converse, runScript } from './providers';
import { describeWorktree, reviewBrief } from './prompt';
import type { Ending, SessionRecord } from '../../workspace/record';
import { keepSnapshots, withMirror } from '../../workspace/save';
import { furnish } from '../../workspace/workspace';

export interface Assignment {
  input: SessionInput;
  claim: ClaimForSessionResponse;
  started: StartSessionResponse;
  settings: GetRunSettingsResponse;
  folder: string;
  reporter: Reporter;
  signal: AbortSignal;
  /** Called before the agent starts, from when there may be work to save. */
  onBegin(record: SessionRecord): Promise<void>;
}

/** Prepares the worktree, has the agent work in it and judges the result. Throws if it is stopped. */
export async function doWork(context: Context, assignment: Assignment): Promise<Ending> {
  const { peers, machine } = context;
  const { input, claim, started, settings, folder, reporter, signal } = assignment;
  const { projectId, taskId, fence, agent } = input;
  const [task, session] = [present(claim.task), present(started.session)];
  const kind = session.kind === 'review' ? 'review' : task.fixes ? 'fix' : 'task';
  const [found, { commit: target }, { prompt }] = await retryWhileUnavailable(signal, () =>
    Promise.all([
      peers.projects.getProject({ project: projectId }),
      peers.mirror.resolveTarget({ projectId, target: claim.target }),
      peers.roles.buildAgentPrompt({ project: projectId, agent, taskId }),
    ]),
  );
  const project = present(found.project);
  const { gitPath } = settings;
  const store = projectStore(context, projectId, 'agent');
  const submitted = (kind === 'fix' ? await failedCommit(context, task, signal) : task.commit) ?? target;
  // A stacked change is reviewed against what is beneath it, until it has to be merged with the target.
  const stacked = { projectId, target: claim.target, commit: submitted, beneath: claim.beneath };
  const { base } =
    kind === 'review' && !claim.resync
      ? await retryWhileUnavailable(signal, () => peers.tree.findBase(stacked))
      : {};
  await withMirror(context, signal, () =>
    store.clone.fetch(remoteOf(context, gitPath), [target, submitted, task.commit ?? target, base ?? target]),
  );

  const owner = ownerOf(project, agent, present(task.branch));
  const worktree = worktreeIn(folder, owner);
  const start = await createWorktree(worktree, {
    target: base ?? target,
    targetName: claim.target,
    commit: task.commit,
    mergeTarget: kind !== 'task' && !base,
    borrow: store.clone.objects,
    largeFiles: largeFilesOf(context, store, gitPath, signal),
    tags: await store.clone.tags(),
  });
  const files = await withoutTracked(worktree, settings.files);
  const { removeWorktree, stuckAfterMs } = project;
  const record = {
    ...input,
    folder: basename(folder),
    ...owner,
    gitPath,
    removeWorktree,
    stuckAfterMs,
    start,
    secretPaths: Object.keys(files),
  };

  return withSlot(machine, async (slot) => {
    const secrets = [...settings.masked, started.token];
    const common = { cwd: worktree.path, env: { ...settings.env, ...slot }, recordsDir: machine.processes };
    const sandboxes = await sandboxesFor(context, session, settings, worktree, slot);
    const setupProblem = await furnish(context, worktree, {
      store,
      project,
      settings: { ...settings, files },
      start,
      target,
      command: { ...common, sandbox: sandboxes.setup, secrets, signal },
    });
    // A broken setup may be the very thing that a fix task is there to repair, or come from saved work.
    if (setupProblem && kind === 'task' && task.commit === undefined)
      return { outcome: 'failed', note: setupProblem };
    await assignment.onBegin(record);

    const env = {
      ...withSteward(context, common.env, projectId, started.token),
      STEWARD_TASK_ID: taskId,
      STEWARD_TASK_TITLE: task.title,
    };
    const folders = [worktree.path, worktree.gitDir, slot.TMPDIR];
    const setting = {
      session,
      token: started.token,
      prompt: present(prompt),
      process: { ...common, env, sandbox: sandboxes.agent },
      folders,
      secrets,
      reporter,
      signal,
    };
    const isReview = kind === 'review';
    const shell = { ...setting.process, secrets, signal };
    const deadEdits = () => deadEditsSoFar(context, worktree, shell, { ...record, target: base ?? target });
    // The task's notes, and so its prompt, have an earlier warning.
    const warning = isReview && !(await isFlagged(context, task, signal)) ? await deadEdits() : undefined;
    if (warning) await flagTask(context, task, task.assignee, warning, signal);
    const brief = [
      isReview && reviewBrief(claim.target, base !== undefined),
      warning,
      describeWorktree(start, claim.target, setupProblem),
    ]
      .filter(Boolean)
      .join('\n\n');
    let edited: () => void = () => undefined;
    const ended = new AbortController();
    const snapshots = keepSnapshots(
      context,
      record,
      ended.signal,
      (commit) => {
        edited();
        return isReview || peers.work.recordWork({ taskId, fence, commit });
      },
      shell,
    );

    const perform = agentProgram(session.program) ? converse : runScript;
    const failure = await perform(context, setting, {
      task,
      isReview,
      brief,
      folder,
      started,
      deadEdits: kind === 'task' ? deadEdits : undefined,
      onEdit: (listener) => (edited = listener),
    }).finally(async () => {
      ended.abort();
      await snapshots;
      await runConfiguredFilters(worktree, { ...record, shell: { ...shell, signal: undefined } });
    });
    if (failure) return failure;
    const now =
      kind === 'fix' && (await retryWhileUnavailable(signal, () => peers.tasks.getTask({ id: taskId }))).task;
    const isReworded = Boolean(now && now.commitMessage);
    return conclude(worktree, {
      ...record,
      kind,
      title: task.title,
      target,
      targetName: claim.target,
      submitted,
      isReworded,
    });
  });
}

/** The commit that a fix task is to repair. After its first session, its own `commit` has moved on. */
async function failedCommit({ peers }: Context, { fixes, fence, commit }: Task, signal: AbortSignal) {
  if (fixes === undefined || fence === 1) return commit;
  return (await retryWhileUnavailable(signal, () => peers.tasks.getTask({ id: fixes }))).task?.commit;
}
