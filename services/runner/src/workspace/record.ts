import { existsSync } from 'node:fs';
import { lstat, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { SessionInput } from '@steward/workflows';
import { ifMissing, removeTree } from '../host';
import type { CaptureOptions } from './worktree/capture';
import { worktreeIn, type Owner } from './worktree/layout';

export interface SessionResult {
  outcome: 'completed' | 'unchanged' | 'failed' | 'held' | 'interrupted' | 'lost' | 'postponed';
  note: string;
  /** The finished work, if it has been committed. Otherwise a snapshot is saved. */
  commit?: string;
}

/** What a later runner needs to save a worktree. It is on disk for as long as there may be unsaved work. */
export interface WorkspaceRecord extends SessionInput, CaptureOptions, Owner {
  /** Only a task's session has a claim. For the others, `taskId` and `fence` merely name the ref. */
  kind: 'task' | 'interactive' | 'run';
  gitPath: string;
  /** The mirror's commits from which it was made. */
  fetched?: string[];
  removeWorktree: boolean;
  /** The project's. */
  stuckAfterMs?: number;
  result?: SessionResult;
}

/** Release 0.1 had `attended` in place of `kind`, and `ending` in place of `result`. */
type AnyRecord = Omit<WorkspaceRecord, 'kind'> & { attended?: true; ending?: SessionResult };

const RECORD = 'session.json';
const KEPT = 'saved';

export async function writeRecord(folder: string, record: WorkspaceRecord): Promise<void> {
  await writeFile(join(folder, `${RECORD}.partial`), JSON.stringify(record), { flush: true });
  await rename(join(folder, `${RECORD}.partial`), join(folder, RECORD));
}

export async function readRecord(folder: string): Promise<WorkspaceRecord | undefined> {
  const text = await readFile(join(folder, isKept(folder) ? KEPT : RECORD), 'utf8').catch(
    ifMissing(undefined),
  );
  if (text === undefined) return undefined;
  const { attended, ending, ...record } = JSON.parse(text) as AnyRecord;
  const kind = !attended ? 'task' : record.taskId.startsWith('run-') ? 'run' : 'interactive';
  return { kind, result: ending, ...record };
}

/** Whether the folder has stayed after its work was saved. */
export function isKept(folder: string): boolean {
  return existsSync(join(folder, KEPT));
}

/** For a folder whose work has been saved. `recycle` may take what is of use before it goes. */
export async function retire(
  folder: string,
  { keep }: { keep: boolean },
  recycle?: () => Promise<void>,
): Promise<void> {
  if (keep) {
    await removeCopiedFiles(folder);
    return rename(join(folder, RECORD), join(folder, KEPT));
  }
  // The record goes first, so that half of a removal is never saved as the agent's edits.
  await rm(join(folder, isKept(folder) ? KEPT : RECORD));
  await recycle?.();
  await removeTree(folder);
}

async function removeCopiedFiles(folder: string): Promise<void> {
  const record = await readRecord(folder);
  if (!record) return;
  const { path } = worktreeIn(await realpath(folder), record);
  for (const file of record.secretPaths.map((name) => join(path, name))) {
    // A link on the way may lead outside the worktree.
    if ((await realpath(dirname(file)).catch(ifMissing(undefined))) !== dirname(file)) continue;
    if ((await lstat(file).catch(ifMissing(undefined)))?.isFile()) await rm(file);
  }
}
