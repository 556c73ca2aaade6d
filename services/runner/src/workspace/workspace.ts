import { rename } from 'node:fs/promises';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import { usefulPart } from '@steward/process';
import type { SessionInput } from '@steward/workflows';
import { removeTree, retryWhileUnavailable, takeSlot, type Context, type Slot } from '../host';
import { hasSubmodules, initSubmodules } from './checkout/contents';
import { projectStore, remoteOf, withMirror } from './checkout/stores';
import { holdFolder } from './folders';
import { largeFilesOf } from './large-files';
import { poolOf } from './pool';
import { isKept, readRecord, writeRecord, type WorkspaceRecord } from './record';
import { canReuseFiles, isWorthReusing, watchForReuse } from './reuse';
import { sandboxFor, withGateway } from './sandbox';
import { runSetup } from './setup/run';
import { shellIn, type Shell } from './shell';
import { StoredWorkspace } from './stored';
import { worktreeIn, type Worktree } from './worktree/layout';
import type { Start } from './worktree/start';
import { createWorktree, ignorePresentFiles, whileClean } from './worktree/worktree';

/** Whose workspace it is, and what it starts from. Its work goes to `refs/steward/work/<taskId>/<fence>`. */
export interface OpenRequest extends SessionInput, Pick<WorkspaceRecord, 'kind' | 'branch'> {
  /** Its name among this runner's workspaces. */
  folder: string;
  /** The folder of a conversation that is resumed, since some programs find theirs by the working directory. */
  preferredFolder?: string;
  /** The branch that the work is for, if it is not the project's. */
  target?: string;
  /** Shown in place of the target's tip. */
  base?: string;
  /** Saved work, such as a snapshot. Without it, the workspace starts at the target's tip. */
  commit?: string;
  mergeTarget?: boolean;
}

export interface WorkspaceOptions {
  /** The agents' settings. The setup shares their cache, so it is given no other secrets. */
  settings: GetRunSettingsResponse;
  /** The session's, which is masked in all output. */
  token: string;
  /** Stops the opening. It has no effect on the open workspace. */
  signal: AbortSignal;
  skipSetup?: boolean;
  /** Is told what the sandbox keeps its commands from doing. */
  reporter: { write(kind: 'notice', text: string): void };
}

/** A worktree that is ready for commands, with a slot of its own. */
export interface Workspace extends StoredWorkspace {
  /** The target's tip when it was opened. */
  target: string;
  slot: Slot;
  /** Runs commands in the worktree and its sandbox, with the agents' environment and no token. */
  shell: Shell;
  /** What it began with. Unset if an earlier generation's worktree was taken up. */
  start?: Start;
  setupProblem?: string;
  /** Frees the slot alone, once no more commands will run. */
  releaseSlot: () => Promise<void>;
  /** Frees the slot and the folder. A worktree that is still there is saved and removed once its session has ended. */
  release: () => Promise<void>;
  /** Saves all that it holds, removes it and releases it. Returns the snapshot, if there was any work to save. */
  close: () => Promise<string | undefined>;
}

const PROBLEM_BYTES = 8 * 1024;

/** Checks out a worktree and runs the setup in it. The caller must `close` or `release` what this returns. */
export async function openWorkspace(
  context: Context,
  request: OpenRequest,
  options: WorkspaceOptions,
): Promise<Workspace> {
  const { slot, release: releaseSlot } = await takeSlot(context.machine);
  const { path: folder, release: releaseFolder } = await holdFolder(
    context,
    request.folder,
    request.preferredFolder,
  );
  function release(): Promise<void> {
    releaseFolder();
    return releaseSlot();
  }

  async function close(stored: StoredWorkspace): Promise<string | undefined> {
    try {
      const saved = await stored.saveAll();
      await stored.remove(saved);
      return saved.commit === stored.record.start.head ? undefined : saved.commit;
    } catch (err) {
      context.runtime.log.warn({ err, folder }, 'a worktree stays until its work can be saved');
      return undefined;
    } finally {
      await release();
    }
  }

  try {
    const { record, ...prepared } = await prepare(context, folder, slot, request, options);
    await writeRecord(folder, record);
    const stored = new StoredWorkspace(context, folder, record);
    return Object.assign(stored, prepared, { slot, releaseSlot, release, close: () => close(stored) });
  } catch (error) {
    // A folder with a record is an earlier generation's, and may hold work.
    if (!(await readRecord(folder).catch(() => true))) await removeTree(folder).catch(() => undefined);
    await release();
    throw error;
  }
}

async function prepare(
  context: Context,
  folder: string,
  slot: Slot,
  request: OpenRequest,
  { settings, token, signal, skipSetup, reporter }: WorkspaceOptions,
) {
  const { peers, machine } = context;
  const { kind, sessionId, projectId, taskId, fence, agent, traceparent, branch, commit, base } = request;
  const project = await retryWhileUnavailable(signal, () => context.getProject(projectId));
  const { origin, authorName, authorEmail, removeWorktree, stuckAfterMs } = project;
  const targetName = request.target ?? project.target;
  const resolveTarget = () => peers.mirror.resolveTarget({ projectId, target: targetName });
  const target = settings.tip ?? (await retryWhileUnavailable(signal, resolveTarget)).commit;
  const store = projectStore(context, projectId, 'agent');
  const borrowed = store.clone.objects;
  const caches = settings.sandbox ? store.lendCaches(slot) : undefined;
  const shellOf = async (worktree: Worktree) => ({
    ...shellIn(machine, worktree.path, settings, slot, token),
    onHindrance: (sentence: string) => reporter.write('notice', sentence),
    sandbox: withGateway(
      context,
      await sandboxFor(machine, settings, worktree, { borrowed, writable: [slot.TMPDIR], caches }),
    ),
  });

  const old = await readRecord(folder);
  // No other runner has had the session since, or none that saved anything.
  if (old?.kind === 'interactive' && (old.fence === fence - 1 || !commit))
    return { record: { ...old, fence }, target, shell: await shellOf(worktreeIn(folder, old)) };
  await (old ? clearFolder(context, new StoredWorkspace(context, folder, old)) : removeTree(folder));

  const { gitPath } = settings;
  const fetched = [...new Set([target, commit ?? target, base ?? target])];
  await withMirror(context, signal, () => store.clone.fetch(remoteOf(context, gitPath), fetched));
  const owner = { branch, agent, authorName, authorEmail };
  const worktree = worktreeIn(folder, owner);
  const pool = canReuseFiles(machine.sessions, settings)
    ? poolOf(context, projectId, 'agents', borrowed)
    : undefined;
  const start = await createWorktree(worktree, {
    target: base ?? target,
    targetName,
    commit,
    mergeTarget: request.mergeTarget ?? false,
    borrow: borrowed,
    largeFiles: largeFilesOf(context, store, gitPath, signal),
    tags: await store.clone.tags(),
    spares: pool,
  });
  const recycle = pool && (await isWorthReusing(worktree)) ? await watchForReuse(pool, worktree) : undefined;
  const shell = await shellOf(worktree);
  const setup = await runSetup({
    checkout: worktree,
    tree: start.tree,
    settings: skipSetup ? { ...settings, setup: '', files: {} } : settings,
    cache: store.setups,
    caches,
    pathIsReused: false,
    shell: { ...shell, signal },
    getSubmodules: async () =>
      skipSetup
        ? undefined
        : withMirror(context, signal, () => initSubmodules(worktree, origin, signal, { shell, target })),
    around: (install) => whileClean(worktree, start, install),
  });
  const hasRunSetup = !skipSetup && settings.setup !== '';
  if (hasRunSetup || setup.copied.length > 0 || hasSubmodules(worktree)) await ignorePresentFiles(worktree);

  const record = {
    ...{ kind, sessionId, projectId, taskId, fence, traceparent, ...owner, gitPath, fetched, start },
    removeWorktree: kind === 'run' || removeWorktree,
    stuckAfterMs,
    secretPaths: setup.copied,
  };
  const setupProblem =
    setup.failure &&
    `The worktree could not be set up: ${setup.failure}.\n\n${usefulPart(setup.output, PROBLEM_BYTES)}`.trim();
  return { record, target, shell, start, setupProblem, recycle };
}

/** Saves what an earlier generation left in the folder. A worktree that holds more than was saved is moved aside. */
async function clearFolder({ runtime }: Context, old: StoredWorkspace): Promise<void> {
  if (!isKept(old.folder)) await old.remove(await old.save());
  if (!isKept(old.folder)) return;
  const aside = `${old.folder}-${old.record.fence}`;
  await rename(old.folder, aside);
  runtime.log.warn({ gitDir: worktreeIn(aside, old.record).gitDir }, 'that worktree has been moved aside');
}
