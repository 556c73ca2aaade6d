import { existsSync } from 'node:fs';
import { lstat, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { SessionInput } from '@steward/workflows';
import { ifMissing, removeTree } from '../host';
import type { CaptureOptions } from './worktree/capture';
import { worktreeIn, type Owner } from './worktree/worktree';

export interface Ending {
  outcome: 'completed' | 'unchanged' | 'failed' | 'held' | 'interrupted' | 'lost' | 'postponed';
  note: string;
  /** The result, if it has been committed. Otherwise a snapshot is saved. */
  commit?: string;
}

/** What a later runner needs to save a worktree. It is on disk for as long as there may be unsaved work. */
export interface SessionRecord extends SessionInput, CaptureOptions, Owner {
  /** Its name among the sessions' folders. */
  folder: string;
  /** It has no claim, as a person or a steward's run started it. `taskId` and `fence` then only name its ref. */
  attended?: true;
  gitPath: string;
  removeWorktree: boolean;
  /** The project's. */
  stuckAfterMs?: number;
  ending?: Ending;
}

const RECORD = 'session.json';
const KEPT = 'saved';

export async function writeRecord(folder: string, record: SessionRecord): Promise<void> {
  await writeFile(join(folder, `${RECORD}.partial`), JSON.stringify(record), { flush: true });
  await rename(join(folder, `${RECORD}.partial`), join(folder, RECORD));
}

export async function readRecord(folder: string, name = RECORD): Promise<SessionRecord | undefined> {
  const text = await readFile(join(folder, name), 'utf8').catch(ifMissing(undefined));
  return text === undefined ? undefined : (JSON.parse(text) as SessionRecord);
}

export function isKept(folder: string): boolean {
  return existsSync(join(folder, KEPT));
}

/** The record of a folder that stayed after its work was saved. */
export function readKeptRecord(folder: string): Promise<SessionRecord | undefined> {
  return readRecord(folder, KEPT);
}

export async function removeKept(folder: string): Promise<void> {
  await rm(join(folder, KEPT));
  await removeTree(folder);
}

/** For a folder whose work has been saved. */
export async function retire(folder: string, { keep }: { keep: boolean }): Promise<void> {
  if (keep) {
    await removeCopiedFiles(folder);
    return rename(join(folder, RECORD), join(folder, KEPT));
  }
  // The record goes first, so that half of a removal is never saved as the agent's edits.
  await rm(join(folder, RECORD));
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
