import { join } from 'node:path';
import { isRefusal, present, RefusedError } from '@steward/api';
import type { Session } from '@steward/api/internal/agent_registry/v1/session';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import type { Sandbox } from '@steward/process';
import type { RunInput } from '@steward/workflows';
import { createReporter, type Reporter } from '../agent/reporter';
import { sandboxesFor } from '../agent/sandbox';
import { withoutTracked } from '../../workspace/checkout/contents';
import { projectStore, remoteOf } from '../../workspace/checkout/stores';
import { pause, removeTree, retryWhileUnavailable, withSlot, type Context, type Slot } from '../../host';
import { folderOf, hold } from '../../workspace/folders';
import { largeFilesOf } from '../../workspace/large-files';
import { retire, writeRecord, type SessionRecord } from '../../workspace/record';
import { pushWork, withMirror } from '../../workspace/save';
import { furnish } from '../../workspace/workspace';
import { capture, uncapturedWork, wholeSnapshotOf } from '../../workspace/worktree/capture';
import { createWorktree, ownerOf, worktreeIn, type Worktree } from '../../workspace/worktree/worktree';

/** A run's session and its temporary worktree. */
export interface Workplace {
  turn: RunInput;
  session: Session;
  token: string;
  folder: string;
  worktree: Worktree;
  record: SessionRecord;
  /** The target's tip when it was made. */
  target: string;
  /** Those of a playbook's commands. */
  settings: GetRunSettingsResponse;
  slot: Slot;
  /** A folder beside the worktree, for files that are not to land. */
  runDir: string;
  sandboxes: { setup?: Sandbox; agent?: Sandbox };
  secrets: string[];
  reporter: Reporter;
  signal: AbortSignal;
  setupProblem?: string;
  /** Makes sure that the mirror has a commit, under a ref that is never moved. */
  publish(commit: string): Promise<void>;
}

interface Wishes {
  signal: AbortSignal;
  commit?: () => Promise<string | undefined>;
  /** Otherwise a full pool is a `no_free_slot` refusal. */
  waitsForPool?: boolean;
}

const POOL_POLL_MS = 2000;

/** Gives `work` a worktree of the target, or of `commit`. Whatever it holds at the end is saved before it is removed. */
export async function inWorkplace<Result>(
  context: Context,
  turn: RunInput,
  { commit, signal: given, waitsForPool = true }: Wishes,
  work: (place: Workplace) => Promise<Result>,
): Promise<Result> {
  const { peers, machine, runtime } = context;
  const { projectId, runId, number, agent } = turn;
  const [opened, settings, found] = await Promise.all([
    openSession(context, turn, waitsForPool, given),
    retryWhileUnavailable(given, () => peers.mirror.getRunSettings({ projectId, purpose: 'playbook' })),
    retryWhileUnavailable(given, () => peers.projects.getProject({ project: projectId })),
  ]);
  const [session, project, { token }] = [present(opened.session), present(found.project), opened];
  const stop = new AbortController();
  const signal = AbortSignal.any([given, stop.signal]);
  const secrets = [...settings.masked, token];
  const name = `${runId}-${number}-${session.generation}`;
  const { path: folder, release } = await hold(folderOf(context, { folder: name }));
  const reporter = createReporter(context, session, secrets, () => stop.abort(overtaken()));
  const worktree = worktreeIn(folder, ownerOf(project, agent, `agent/${agent}/${runId}`));
  const published = new Set<string>();
  let record: SessionRecord | undefined;

  async function publish(id: string): Promise<void> {
    if (published.has(id)) return;
    const ref = { ...present(record), taskId: `${name}-${id.slice(0, 12)}` };
    await withMirror(context, runtime.stopping, () => pushWork(context, ref, id));
    published.add(id);
  }

  async function prepare(slot: Slot): Promise<Workplace> {
    const [{ commit: target }, from] = await Promise.all([
      retryWhileUnavailable(signal, () => peers.mirror.resolveTarget({ projectId, target: project.target })),
      commit?.(),
    ]);
    published.add(target).add(from ?? target);
    const { gitPath } = settings;
    const store = projectStore(context, projectId, 'agent');
    await withMirror(context, signal, () => store.clone.fetch(remoteOf(context, gitPath), [...published]));
    const start = await createWorktree(worktree, {
      target,
      targetName: project.target,
      commit: from,
      mergeTarget: false,
      borrow: store.clone.objects,
      largeFiles: largeFilesOf(context, store, gitPath, signal),
      tags: await store.clone.tags(),
    });
    const files = await withoutTracked(worktree, settings.files);
    const sandboxes = await sandboxesFor(context, session, settings, worktree, slot);
    // The setup is the agents', whose cache it shares, and is given no secret that is only for playbooks.
    const forSetup = await retryWhileUnavailable(signal, () =>
      peers.mirror.getRunSettings({ projectId, purpose: 'agent' }),
    );
    const setupProblem = await furnish(context, worktree, {
      store,
      project,
      settings: { ...forSetup, files },
      start,
      target,
      command: {
        cwd: worktree.path,
        env: { ...forSetup.env, ...slot },
        recordsDir: machine.processes,
        sandbox: sandboxes.setup,
        secrets,
        signal,
      },
    });
    record = {
      sessionId: session.id,
      projectId,
      agent,
      branch: worktree.branch,
      gitPath,
      start,
      attended: true,
      folder: name,
      taskId: name,
      fence: session.generation,
      removeWorktree: true,
      secretPaths: Object.keys(files),
    };
    await writeRecord(folder, record);
    const runDir = join(slot.TMPDIR, 'run');
    return {
      turn,
      session,
      token,
      folder,
      worktree,
      record,
      target,
      settings,
      slot,
      runDir,
      sandboxes,
      secrets,
      reporter,
      signal,
      setupProblem,
      publish,
    };
  }

  async function clear(): Promise<void> {
    if (!record) return removeTree(folder);
    const snapshot = await wholeSnapshotOf(worktree, await capture(worktree, record));
    await publish(snapshot);
    if (snapshot !== record.start.head) reporter.note({ commit: snapshot });
    // Recovery reports one that stays.
    await retire(folder, { keep: (await uncapturedWork(worktree)).length > 0 });
  }

  try {
    return await withSlot(machine, async (slot) => work(await prepare(slot)));
  } finally {
    await clear().catch((err: unknown) =>
      runtime.log.warn({ err, folder }, 'a worktree stays until its work can be saved'),
    );
    release();
    await reporter.close();
  }
}

function overtaken(): RefusedError {
  return new RefusedError('the run has ended, or has passed to another runner', { reason: 'run_ended' });
}

async function openSession({ peers }: Context, turn: RunInput, waits: boolean, signal: AbortSignal) {
  for (; ; await pause(POOL_POLL_MS, signal)) {
    signal.throwIfAborted();
    try {
      return await retryWhileUnavailable(signal, () => peers.runState.openRunSession({ turn }));
    } catch (error) {
      if (!waits || !isRefusal(error, 'no_free_slot')) throw error;
    }
  }
}
