import { InvalidInputError, suggest } from '@steward/api';
import type { FileDiff } from '@steward/api/task/v1/review';
import type { LineComment } from '@steward/api/task/v1/task';

export type NewComment = Omit<LineComment, 'quote'>;
type File = Pick<FileDiff, 'path' | 'oldPath' | 'status' | 'patch'>;

/** A line of a patch, with its number on each side that has it. */
interface Row {
  text: string;
  old?: number;
  new?: number;
}

const QUOTED_LINES = 4;
const QUOTED_LENGTH = 300;
const LISTED_RANGES = 10;

function hunksOf(patch: string): Row[][] {
  const hunks: Row[][] = [];
  let next: { old: number; new: number } | undefined;
  for (const text of patch.split('\n')) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (header) {
      next = { old: Number(header[1]), new: Number(header[2]) };
      hunks.push([]);
    } else if (text.startsWith('diff ')) next = undefined;
    else if (next && /^[-+ ]/.test(text))
      hunks.at(-1)?.push({
        text,
        old: text.startsWith('+') ? undefined : next.old++,
        new: text.startsWith('-') ? undefined : next.new++,
      });
  }
  return hunks;
}

function rangesOf(hunks: Row[][], side: 'old' | 'new'): string {
  const ranges = hunks.flatMap((rows) => {
    const [first, ...later] = rows.flatMap((row) => row[side] ?? []);
    return first === undefined ? [] : [first, ...later.slice(-1)].join('-');
  });
  return ranges.slice(0, LISTED_RANGES).join(', ') + (ranges.length > LISTED_RANGES ? ' and more' : '');
}

const shorten = ({ text }: Row) =>
  text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH)}…` : text.replace(/\r$/, '');

/**
 * Gives each comment the lines that lead up to its own. `whole` is the change, and `recent` what has changed since
 * the last look, whose old side is no commit's and so takes no comments.
 */
export function quoteComments(comments: NewComment[], whole: File[], recent: File[]): LineComment[] {
  return comments.map((comment, index) => {
    const fault = (name: string, problem: string) => {
      const field = `comments[${index}].${name}`;
      return new InvalidInputError(`${field} ${problem}`, { field });
    };
    const { path, line } = comment;
    const named = (files: File[]) =>
      files.find((it) => it.path === path) ?? files.find((it) => it.oldPath === path);
    const [inWhole, inRecent] = [named(whole), named(recent)];
    const file = inWhole ?? inRecent;
    if (!file) {
      const paths = whole.map((it) => it.path);
      throw fault('path', `names "${path}", which this change does not touch. ${suggest(path, paths)}`);
    }
    // A deleted file has only one side, and so has the name that a renamed one has lost.
    const removed = comment.removed || inWhole?.status === 'deleted' || file.path !== path;
    const side = removed ? 'old' : 'new';
    const hunks = [inWhole, removed ? undefined : inRecent].flatMap((it) => hunksOf(it?.patch ?? ''));
    for (const rows of hunks) {
      const end = rows.findIndex((row) => row[side] === line) + 1;
      const quote = rows.slice(Math.max(0, end - QUOTED_LINES), end).map(shorten);
      if (end > 0) return { ...comment, path: file.path, removed, quote: quote.join('\n') };
    }
    const ranges = rangesOf(hunks, side);
    throw fault(
      'line',
      `names ${removed ? 'old ' : ''}line ${line} of ${path}, which the diff does not show. ` +
        (ranges ? `It shows lines ${ranges}.` : 'It shows no such lines, so say it in the reason.'),
    );
  });
}
