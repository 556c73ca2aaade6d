import { limits, RefusedError } from '@steward/api';
import type { CompareRequest, Landed } from '@steward/api/internal/git/v1/change';
import type { FileDiff, ReadDiffResponse } from '@steward/api/task/v1/review';
import type { GetTaskDiffResponse } from '@steward/api/task/v1/task';
import type { Context } from '../context';
import { getTask } from '../tasks/read';
import type { TaskRecord } from '../tasks/task';
import { lastLook } from './rounds';
import { commitsBeneath } from './scope';

/** A change as it stands now. */
export interface Shown {
  root: TaskRecord;
  /** The task whose work it is: the root, or a fix. */
  current: TaskRecord;
  commit?: string;
}

export type Reading = Partial<Pick<CompareRequest, 'renames' | 'paths' | 'maxPatchBytes'>> & {
  /** Show only what has changed since this person's last look. */
  sinceLookOf?: string;
};

const COMPARE_TIMEOUT_MS = 600_000;
const LISTED_FILES = 1000;
const LISTED_PATCH_BYTES = 256 * 1024;

/** A task's id names the newest work of its change, and an earlier fix's id what that fix submitted. */
export async function findShown({ store }: Context, cluster: string, id: string): Promise<Shown> {
  const named = await getTask(store, cluster, id);
  const root = named.fixes ? await getTask(store, cluster, named.fixes) : named;
  const current = named === root && root.fixId ? await getTask(store, cluster, root.fixId) : named;
  // What a fix saved and never submitted is dropped when it closes.
  const isDropped = current !== named && current.status === 'closed' && !current.merge;
  return { root, current, commit: isDropped ? current.fixFrom : current.commit };
}

export function landingOf({ _id, mergeCommit, landed, merge }: TaskRecord): Landed | undefined {
  if (!mergeCommit) return undefined;
  const viaPullRequest = merge?.pullRequestUrl !== undefined;
  return {
    taskId: _id,
    commit: mergeCommit,
    base: landed?.base,
    viaPullRequest,
    isWhole: landed?.isWhole ?? false,
  };
}

export async function* readDiff(
  { store, peers, findProject }: Context,
  { root, current, commit }: Shown,
  { sinceLookOf: reader, ...options }: Reading,
  signal?: AbortSignal,
): AsyncGenerator<ReadDiffResponse> {
  const { cluster, projectId } = root;
  const since = reader === undefined ? undefined : lastLook(root.reviews ?? [], reader, commit ?? '');
  if (reader !== undefined && !since)
    throw new RefusedError(`no person has sent ${root._id} back, or approved an earlier commit of it`, {
      reason: 'not_reviewed',
    });
  if (!commit) {
    yield { commit: '', since, files: [] };
    return;
  }
  const landed = current.mergeCommit ? landingOf(root) : undefined;
  const request = {
    projectId,
    target: root.merge?.target ?? root.target ?? (await findProject(cluster, projectId)).target,
    version: { commit, beneath: landed ? [] : await commitsBeneath(store, root) },
    landed,
    since,
    renames: true,
    maxPatchBytes: limits.patchBytes,
    ...options,
  };
  for await (const { files } of peers(cluster).changes.compare(request, {
    signal,
    timeoutMs: COMPARE_TIMEOUT_MS,
  }))
    yield { commit: landed?.commit ?? commit, since, files };
}

export async function readFiles(context: Context, shown: Shown, reading: Reading): Promise<FileDiff[]> {
  const pieces: FileDiff[][] = [];
  for await (const { files } of readDiff(context, shown, reading)) pieces.push(files);
  return pieces.flat();
}

/** The list of files or one file's patch, in one reply of bounded size. */
export async function readBounded(
  context: Context,
  shown: Shown,
  path?: string,
): Promise<GetTaskDiffResponse> {
  const one = path !== undefined && { paths: [path], maxPatchBytes: LISTED_PATCH_BYTES };
  const files = await readFiles(context, shown, { renames: false, maxPatchBytes: 0, ...one });
  return one
    ? { files: [], patch: files[0]?.patch ?? '', truncated: files[0]?.truncated ?? false }
    : { files: files.slice(0, LISTED_FILES), patch: '', truncated: files.length > LISTED_FILES };
}
