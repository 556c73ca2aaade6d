import { realpath, rename } from 'node:fs/promises';
import { present } from '@steward/api';
import type { StartSessionResponse } from '@steward/api/internal/agent_registry/v1/session';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import type { Sandbox } from '@steward/process';
import type { Reporter } from '../agent/reporter';
import { sandboxesFor } from '../agent/sandbox';
import { withSteward, type Setting } from '../agent/setting';
import { withoutTracked } from '../../workspace/checkout/contents';
import { projectStore, remoteOf } from '../../workspace/checkout/stores';
import { removeTree, retryWhileUnavailable, type Context, type Slot } from '../../host';
import { folderOf } from '../../workspace/folders';
import { largeFilesOf } from '../../workspace/large-files';
import { describeWorktree } from '../session/prompt';
import { readRecord, retire, writeRecord, type SessionRecord } from '../../workspace/record';
import { pushSnapshot, saveWork, withMirror } from '../../workspace/save';
import { furnish } from '../../workspace/workspace';
import { createWorktree, ownerOf, worktreeIn } from '../../workspace/worktree/worktree';

/** Where an attended session works. */
export interface Desk {
  setting: Setting;
  /** Unset when a person named the working directory. */
  record?: SessionRecord;
  /** What the agent must be told of its worktree. */
  brief: string;
  /** Pushes a snapshot of the worktree, if there is one, and returns it. */
  save(): Promise<string | undefined>;
}

interface Opening {
  started: StartSessionResponse;
  settings: GetRunSettingsResponse;
  slot: Slot;
  secrets: string[];
  reporter: Reporter;
  signal: AbortSignal;
}

export async function openDesk(context: Context, opening: Opening): Promise<Desk> {
  const { peers, machine, runtime } = context;
  const { started, settings, slot, secrets, reporter, signal } = opening;
  const { token } = started;
  const session = present(started.session);
  const { projectId, agent, workingDirectory } = session;
  const { prompt } = await retryWhileUnavailable(signal, () =>
    peers.roles.buildAgentPrompt({ project: projectId, agent }),
  );
  const env = withSteward(context, { ...settings.env, ...slot }, projectId, token);
  const settingIn = (cwd: string, more: string[] = [], sandbox?: Sandbox): Setting => ({
    session,
    token,
    secrets,
    reporter,
    signal,
    prompt: present(prompt),
    process: { cwd, env, sandbox, recordsDir: machine.processes },
    folders: [cwd, ...more, slot.TMPDIR],
  });
  if (workingDirectory) {
    if (settings.sandbox)
      throw new Error('the project has --sandbox, under which an agent works only in a worktree');
    const cwd = await realpath(workingDirectory).catch((cause: unknown) => {
      throw new Error(`its runner has no folder ${workingDirectory}`, { cause });
    });
    return { setting: settingIn(cwd), brief: '', save: () => Promise.resolve(undefined) };
  }

  const { record, brief } = await openWorktree(context, opening);
  const worktree = worktreeIn(folderOf(context, record), record);
  return {
    setting: settingIn(
      worktree.path,
      [worktree.gitDir],
      (await sandboxesFor(context, session, settings, worktree, slot)).agent,
    ),
    record,
    brief,
    async save() {
      const commit = await withMirror(context, runtime.stopping, () => pushSnapshot(context, record));
      reporter.note({ commit });
      return commit;
    },
  };
}

/** Takes up the session's worktree if this runner had it last, and otherwise makes one from its snapshot. */
async function openWorktree(context: Context, { started, settings, slot, secrets, signal }: Opening) {
  const { peers, machine } = context;
  const session = present(started.session);
  const { id: sessionId, projectId, agent, role, generation, commit } = session;
  const folder = folderOf(context, { folder: sessionId });
  const old = await readRecord(folder);
  if (old && (old.fence === generation - 1 || !commit)) {
    const record = { ...old, fence: generation };
    await writeRecord(folder, record);
    return { record, brief: '' };
  }
  await (old ? clearAway(context, old) : removeTree(folder));

  const project = present(
    (await retryWhileUnavailable(signal, () => peers.projects.getProject({ project: projectId }))).project,
  );
  const { commit: target } = await retryWhileUnavailable(signal, () =>
    peers.mirror.resolveTarget({ projectId, target: project.target }),
  );
  const { gitPath } = settings;
  const store = projectStore(context, projectId, 'agent');
  await withMirror(context, signal, () =>
    store.clone.fetch(remoteOf(context, gitPath), [target, commit ?? target]),
  );
  const owner = ownerOf(project, agent, `agent/${agent}/${sessionId}`);
  const worktree = worktreeIn(folder, owner);
  const start = await createWorktree(worktree, {
    target,
    targetName: project.target,
    commit,
    mergeTarget: false,
    borrow: store.clone.objects,
    largeFiles: largeFilesOf(context, store, gitPath, signal),
    tags: await store.clone.tags(),
  });
  const files = await withoutTracked(worktree, settings.files);
  const { setup: sandbox } = await sandboxesFor(context, session, settings, worktree, slot);
  // A director reads the code and runs none of it.
  const problem =
    role === 'director'
      ? undefined
      : await furnish(context, worktree, {
          store,
          project,
          settings: { ...settings, files },
          start,
          target,
          command: {
            cwd: worktree.path,
            env: { ...settings.env, ...slot },
            recordsDir: machine.processes,
            sandbox,
            secrets,
            signal,
          },
        });
  const record: SessionRecord = {
    sessionId,
    projectId,
    ...owner,
    gitPath,
    start,
    attended: true,
    folder: sessionId,
    taskId: sessionId,
    fence: generation,
    removeWorktree: project.removeWorktree,
    secretPaths: Object.keys(files),
  };
  await writeRecord(folder, record);
  return { record, brief: describeWorktree(start, project.target, problem) };
}

/** Saves a worktree that the session has since left behind. One that holds more than was saved is moved aside. */
async function clearAway(context: Context, old: SessionRecord): Promise<void> {
  const folder = folderOf(context, old);
  const { keep } = await withMirror(context, context.runtime.stopping, () => saveWork(context, old));
  await retire(folder, { keep });
  if (!keep) return;
  const aside = `${folder}-${old.fence}`;
  await rename(folder, aside);
  context.runtime.log.warn({ gitDir: worktreeIn(aside, old).gitDir }, 'that worktree has been moved aside');
}
