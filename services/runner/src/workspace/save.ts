import { join } from 'node:path';
import { isRefusal } from '@steward/api';
import { plainGit } from './checkout/repository';
import { remoteOf } from './checkout/stores';
import { pause, retryWhileUnavailable, type Context } from '../host';
import { capture, hasStrayCommits, snapshotOf, uncapturedWork } from './worktree/capture';
import { describeUnfiltered, readNotes, type AgentShell } from './worktree/filters';
import { worktreeIn } from './worktree/worktree';
import { folderOf } from './folders';
import { pushLargeFiles } from './large-files';
import type { Ending, SessionRecord } from './record';

const SNAPSHOT_MS = 60_000;
const RETRY_DELAYS_MS = [250, 1000, 3000];

export interface Saved {
  /** The worktree is to stay. */
  keep: boolean;
  /** How the session ends instead, if the next one would have to go on without some of its edits. */
  held?: Ending;
}

/** Pushes a session's result, or else a snapshot of its worktree. */
export async function saveWork(context: Context, record: SessionRecord): Promise<Saved> {
  const worktree = worktreeIn(folderOf(context, record), record);
  const result = record.ending?.commit;
  if (result) await pushWork(context, record, result);
  const commit = result ?? (await pushSnapshot(context, record));
  // A session with such work has no result.
  const nested = result ? [] : await uncapturedWork(worktree);
  if (nested.length === 0 && !(await hasStrayCommits(worktree, commit)))
    return { keep: !record.removeWorktree };
  const { taskId } = record;
  context.runtime.log.warn(
    { taskId, path: worktree.path, nested },
    'a worktree stays for its other branches, its stash, its nested repositories or its unfiltered files',
  );
  const { unfiltered } = await readNotes(worktree);
  if (result || unfiltered.length === 0) return { keep: true };
  return { keep: true, held: { outcome: 'held', note: describeUnfiltered(worktree, unfiltered) } };
}

/** Saves a snapshot every minute in which something changed, until `ended`. That is how edits count as progress. */
export async function keepSnapshots(
  context: Context,
  record: SessionRecord,
  ended: AbortSignal,
  onPushed: (commit: string) => unknown,
  shell?: AgentShell,
) {
  const { taskId } = record;
  const worktree = worktreeIn(folderOf(context, record), record);
  let saved: string | undefined;
  const everyMs = Math.min(SNAPSHOT_MS, (record.stuckAfterMs ?? Infinity) / 4);
  while (await pause(everyMs, ended)) {
    try {
      const state = await capture(worktree, { ...record, shell });
      if (JSON.stringify(state) === saved) continue;
      const commit = await snapshotOf(worktree, state);
      // With nothing of its own, the task should start its next session from the target as it is then.
      if (saved === undefined && commit === record.start.head) continue;
      await pushWork(context, record, commit);
      await onPushed(commit);
      saved = JSON.stringify(state);
    } catch (err) {
      if (!isRefusal(err, 'claim_lost')) context.runtime.log.warn({ err, taskId }, 'a snapshot failed');
    }
  }
}

/** Tries a fetch or a push a few times. Tries made while the git service is away do not count. */
export async function withMirror<T>(
  context: Context,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await work();
    } catch (error) {
      if (signal.aborted) throw error;
      await pause(delay, signal);
      await retryWhileUnavailable(signal, () => context.peers.mirror.listClusters({}));
    }
  }
  return work();
}

export async function pushSnapshot(context: Context, record: SessionRecord): Promise<string> {
  const worktree = worktreeIn(folderOf(context, record), record);
  const commit = await snapshotOf(worktree, await capture(worktree, record));
  await pushWork(context, record, commit);
  return commit;
}

export async function pushWork(context: Context, record: SessionRecord, commit: string): Promise<void> {
  const remote = remoteOf(context, record.gitPath);
  const worktree = worktreeIn(folderOf(context, record), record);
  const { privateDir, gitDir } = worktree;
  const ref = `refs/steward/work/${record.taskId}/${record.fence}`;
  await pushLargeFiles(worktree, remote, commit, ref);
  await plainGit(
    privateDir,
    ['push', '--quiet', '--no-recurse-submodules', remote.url, `+${commit}:${ref}`],
    {
      ...remote.access,
      env: { GIT_DIR: privateDir, GIT_OBJECT_DIRECTORY: join(gitDir, 'objects') },
    },
  );
}
