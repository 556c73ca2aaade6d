import type { Folder } from '../folder/folder';
import { readHistory, recentCommits } from './log';

/** A file that was changed, moved or deleted. */
export interface Change {
  from: string;
  /** Unset if it was deleted. */
  to?: string;
  /** Its content before. */
  blob: string;
  /** Of a move, the percentage of its content that stayed. */
  likeness?: number;
}

/** Newest first, beginning with those that are not committed. Two commands serve any number of files. */
export async function readChanges(folder: Folder): Promise<Change[]> {
  const options = ['--raw', '-z', '--no-abbrev', '--find-renames', '--diff-filter=DMR'];
  const outputs = await Promise.all([
    readHistory(folder, ['diff-index', ...options, 'HEAD']),
    recentCommits(folder).then((range) =>
      readHistory(folder, ['log', '--first-parent', '--format=', ...options, ...range]),
    ),
  ]);
  const fields = Buffer.concat(outputs).toString().split('\0');
  const changes: Change[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [, , blob = '', , status = ''] = (fields[at] ?? '').trim().split(' ');
    const from = fields[at + 1] ?? '';
    changes.push({
      from,
      blob,
      likeness: status.startsWith('R') ? Number(status.slice(1)) : undefined,
      to: status.startsWith('R') ? fields[++at + 1] : status === 'D' ? undefined : from,
    });
  }
  return changes;
}
