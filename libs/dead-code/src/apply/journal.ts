import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, gitFolderOf } from '@steward/folder';
import { git, gitText } from '@steward/git';
import { endRecordedProcesses, identify, isRunning, type ProcessIdentity } from '@steward/process';
import { findLocation, LEDGER } from '../project/listing';
import { CleanupError } from '../report';

/** What an apply needs to be undone. It is written before any file changes, in git's own folder. */
interface Journal {
  owner?: ProcessIdentity;
  head: string;
  /** The files that it may change, all as they are in `head`. */
  paths: string[];
  /** What it writes to each. Null for one that it deletes. */
  written: Record<string, string | null>;
  ledger: string;
}

export const literally = { env: { GIT_LITERAL_PATHSPECS: '1' } };

const journalOf = (root: string) => join(gitFolderOf(root), 'steward-apply', 'journal.json');
export const processesOf = (root: string): string => join(dirname(journalOf(root)), 'processes');

export function beginJournal(root: string, journal: Omit<Journal, 'owner' | 'ledger'>): void {
  mkdirSync(processesOf(root), { recursive: true });
  const whole: Journal = {
    ...journal,
    owner: identify(process.pid),
    ledger: readFileSync(join(root, LEDGER), 'utf8'),
  };
  try {
    writeFileSync(journalOf(root), JSON.stringify(whole), { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    throw new CleanupError('another `steward cleanup apply` is running here. Wait for it.');
  }
}

export function endJournal(root: string): void {
  rmSync(dirname(journalOf(root)), { recursive: true, force: true });
}

export async function restore(root: string, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const flags = ['--source=HEAD', '--staged', '--worktree', '--pathspec-from-file=-', '--pathspec-file-nul'];
  await git(root, ['restore', ...flags], { ...literally, input: paths.join('\0') });
}

/** Undoes an apply whose process was killed. Returns whether there was one. What has been edited since stays. */
export async function recoverApply(directory: string): Promise<boolean> {
  const { root, isRepository } = await findLocation(directory);
  if (!isRepository || !existsSync(journalOf(root))) return false;
  const journal = attempt(() => JSON.parse(readFileSync(journalOf(root), 'utf8')) as Journal);
  if (journal?.owner && isRunning(journal.owner)) return false;
  await endRecordedProcesses(processesOf(root));
  const isUndone = journal?.head === (await gitText(root, ['rev-parse', 'HEAD']));
  if (journal && isUndone) {
    const textOf = (path: string) => attempt(() => readFileSync(join(root, path), 'utf8')) ?? null;
    await restore(
      root,
      journal.paths.filter((path) => !(path in journal.written) || journal.written[path] === textOf(path)),
    );
    if (journal.written[LEDGER] === textOf(LEDGER)) writeFileSync(join(root, LEDGER), journal.ledger);
  }
  endJournal(root);
  return isUndone;
}
