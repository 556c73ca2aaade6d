import { join } from 'node:path';
import { isRefusal } from '@steward/api';
import { graceAfter, listFolder, pause, removeTree, type Context } from '../host';
import { pushToMirror } from './checkout/push';
import { plainGit } from './checkout/repository';
import { projectStore, remoteOf, withMirror } from './checkout/stores';
import { sessionsFolder, tryHold } from './folders';
import { pushLargeFiles } from './large-files';
import { isKept, readRecord, retire, writeRecord, type WorkspaceRecord } from './record';
import type { Shell } from './shell';
import {
  capture,
  hasStrayCommits,
  snapshotOf,
  uncapturedWork,
  wholeSnapshotOf,
  type Capture,
} from './worktree/capture';
import { describeUnfiltered, readNotes } from './worktree/filters';
import { worktreeIn, type Worktree } from './worktree/layout';

/** Conflicts are found in snapshots, and their workers are to hear of them within a minute. */
const SNAPSHOT_MS = 30_000;

/** Names `refs/steward/work/<taskId>/<fence>`. */
type WorkRef = Pick<WorkspaceRecord, 'taskId' | 'fence'>;

export interface Snapshot {
  commit: string;
  /** Which edits it leaves out and why, if there are any whose filter did not run. */
  problem?: string;
}

export interface Saved extends Snapshot {
  /** The worktree is to stay. */
  keep: boolean;
}

/** A workspace as it lies on disk. It can be saved and removed, even if no session has it open. */
export class StoredWorkspace {
  readonly worktree: Worktree;
  /** Passes its files on to a later workspace. Only the process that checked them out can. */
  recycle?: () => Promise<void>;

  /** A fetch or a push is tried again until `retryUntil` aborts. */
  constructor(
    private readonly context: Context,
    readonly folder: string,
    public record: WorkspaceRecord,
    private readonly retryUntil = graceAfter(context.runtime.stopping),
  ) {
    this.worktree = worktreeIn(folder, record);
  }

  /** Changes the record, on disk too. */
  update(changes: Partial<WorkspaceRecord>): Promise<void> {
    return writeRecord(this.folder, (this.record = { ...this.record, ...changes }));
  }

  /** Makes commits of the mirror readable in the worktree. */
  fetch(commits: string[], signal = this.retryUntil): Promise<void> {
    const { context, record } = this;
    const { clone } = projectStore(context, record.projectId, 'agent');
    return withMirror(context, signal, () => clone.fetch(remoteOf(context, record.gitPath), commits));
  }

  /** Reads the worktree as git objects. The filters that the setup configured run only if there is a `shell`. */
  capture(shell?: Shell): Promise<Capture> {
    return capture(this.worktree, { ...this.record, shell });
  }

  /** Gives the mirror a commit, under the workspace's own ref or another, such as a claim's. */
  push(commit: string, ref?: WorkRef): Promise<void> {
    return withMirror(this.context, this.retryUntil, () => this.pushOnce(commit, ref));
  }

  /** Pushes a commit from which any runner can open the workspace as it is now. */
  async snapshot(shell?: Shell): Promise<Snapshot & Pick<Capture, 'aside'>> {
    const state = await this.capture(shell);
    const commit = await snapshotOf(this.worktree, state);
    await this.push(commit);
    const { aside, unfiltered } = state;
    return { commit, aside, problem: unfiltered && describeUnfiltered(this.worktree, unfiltered) };
  }

  /** Runs `work`, and meanwhile pushes a snapshot every half minute in which something has changed. */
  async withSnapshots<T>(shell: Shell, onPushed: (commit: string) => unknown, work: () => Promise<T>) {
    const ended = new AbortController();
    const snapshots = this.keepSnapshots(shell, onPushed, ended.signal);
    try {
      return await work();
    } finally {
      ended.abort();
      await snapshots;
    }
  }

  /** Pushes the session's result, or else a snapshot, and says whether the worktree may go. */
  save(): Promise<Saved> {
    const { context, worktree, record } = this;
    return withMirror(context, this.retryUntil, async () => {
      const result = record.result?.commit;
      const commit = result ?? (await snapshotOf(worktree, await this.capture()));
      await this.pushOnce(commit);
      // A session with such work has no result.
      const nested = result ? [] : await uncapturedWork(worktree);
      if (nested.length === 0 && !(await hasStrayCommits(worktree, commit)))
        return { commit, keep: !record.removeWorktree };
      context.runtime.log.warn(
        { taskId: record.taskId, path: worktree.path, nested },
        'a worktree stays for its other branches, its stash, its nested repositories or its unfiltered files',
      );
      const { unfiltered } = await readNotes(worktree);
      const isWhole = result !== undefined || unfiltered.length === 0;
      return { commit, keep: true, problem: isWhole ? undefined : describeUnfiltered(worktree, unfiltered) };
    });
  }

  /** As `save`, but the snapshot also holds the other branches and the stash. `problem` lists what it cannot hold. */
  async saveAll(): Promise<Saved> {
    const commit = await wholeSnapshotOf(this.worktree, await this.capture());
    const { kind, taskId, fence } = this.record;
    // The ref of a task's claim must stay where its session left it.
    await this.push(
      commit,
      kind === 'run' ? undefined : { taskId: `run-${taskId}-${commit.slice(0, 12)}`, fence },
    );
    const uncaptured = await uncapturedWork(this.worktree);
    return { commit, keep: uncaptured.length > 0, problem: uncaptured.join(', ') || undefined };
  }

  /** Removes the folder once its work is saved. One that is to stay only loses its copied files. */
  remove({ keep }: Pick<Saved, 'keep'>): Promise<void> {
    return retire(this.folder, { keep }, this.recycle);
  }

  private async pushOnce(commit: string, ref?: WorkRef): Promise<void> {
    const { context, record, worktree } = this;
    const { taskId, fence } = ref ?? record;
    // A run goes back to its earlier commits, so each new one has a ref that is never moved.
    const isRun = record.kind === 'run' && !ref;
    if (isRun && commit === record.start.head) return;
    const name = isRun ? `${taskId}-${commit.slice(0, 12)}` : taskId;
    const fullName = `refs/steward/work/${name}/${fence}`;
    const remote = remoteOf(context, record.gitPath);
    const { privateDir, gitDir } = worktree;
    await pushLargeFiles(worktree, remote, commit, fullName);
    const env = { GIT_DIR: privateDir, GIT_OBJECT_DIRECTORY: join(gitDir, 'objects') };
    await pushToMirror((args, options) => plainGit(privateDir, args, { ...options, env }), remote, {
      commit,
      ref: fullName,
      fetched: record.fetched,
    });
  }

  private async keepSnapshots(shell: Shell, onPushed: (commit: string) => unknown, ended: AbortSignal) {
    const { taskId, stuckAfterMs = Infinity } = this.record;
    let saved: string | undefined;
    // Edits count as progress, so they are looked for several times before the agent would count as stuck.
    while (await pause(Math.min(SNAPSHOT_MS, stuckAfterMs / 4), ended)) {
      try {
        const state = await this.capture(shell);
        if (JSON.stringify(state) === saved) continue;
        const commit = await snapshotOf(this.worktree, state);
        // With nothing of its own, the task should start its next session from the target as it is then.
        if (saved === undefined && commit === this.record.start.head) continue;
        await this.pushOnce(commit);
        await onPushed(commit);
        saved = JSON.stringify(state);
      } catch (err) {
        if (!isRefusal(err, 'claim_lost'))
          this.context.runtime.log.warn({ err, taskId }, 'a snapshot failed');
      }
    }
  }
}

/**
 * This runner's workspaces that are not open: those that were `kept` after their work was saved, or those that are
 * `unsaved`. Each is held until the loop moves on. A failed push is not tried again, as the caller comes back.
 */
export async function* closedWorkspaces(context: Context, state: 'kept' | 'unsaved') {
  const root = sessionsFolder(context);
  for (const path of (await listFolder(root)).map((name) => join(root, name))) {
    const held = isKept(path) === (state === 'kept') && tryHold(path);
    if (!held) continue;
    try {
      // Without a record, nothing has been done there yet.
      const record = await readRecord(path)
        .then(async (found) => found ?? removeTree(path))
        .catch((err: unknown) => context.runtime.log.warn({ err, path }, 'a workspace cannot be read'));
      if (record) yield new StoredWorkspace(context, path, record, AbortSignal.abort());
    } finally {
      held.release();
    }
  }
}
