import { findLocation, LEDGER } from '../project/listing';
import { CleanupError } from '../report';
import { readLedger, updateLedger } from './file';
import type { Problem, Row, Table } from './table';

export async function listRows(directory: string): Promise<{ rows: Row[]; problems: Problem[] }> {
  const { rows, problems } = readLedger((await findLocation(directory)).root);
  return { rows, problems };
}

export function findRow(table: Table, id: string): Row {
  const rows = table.rows.filter((it) => it.id === id);
  const [row] = rows;
  if (rows.length > 1)
    throw new CleanupError(`${rows.length} rows of ${LEDGER} have the id ${id}. Give each its own.`);
  if (row) return row;
  const unread = table.problems.find(({ text }) => id !== '' && text.includes(id));
  throw new CleanupError(
    unread
      ? `the row of ${id} cannot be read (${LEDGER}:${unread.line}): ${unread.problem}.`
      : `${LEDGER} has no row ${id}. \`steward cleanup scan --record\` adds rows, and \`steward cleanup list\` shows them.`,
  );
}

/** Defers a row, or keeps its code for good. */
export async function decide(
  directory: string,
  id: string,
  state: 'deferred' | 'wont-fix',
  reason?: string,
): Promise<Row> {
  if (state === 'wont-fix' && !reason?.trim())
    throw new CleanupError('--reason is empty. Say why the code stays.');
  return updateLedger((await findLocation(directory)).root, (table) => {
    const row = findRow(table, id);
    if (row.state === 'done') throw new CleanupError(`${id} is done: its code has been removed.`);
    return table.change(row, {
      state,
      reason: reason?.trim() ?? (row.state === 'wont-fix' ? undefined : row.reason),
    });
  });
}
