import type { Dependant, Review, TaskDiff } from '@steward/sdk';
import { isTerminal, paint } from '../output/colour';
import { lines, paragraphs, table } from '../output/layout';
import { count, oneLine, plain, shortCommit } from '../output/text';
import { timestamp } from '../output/time';

const colours = { '+': 'green', '-': 'red', '@': 'cyan' } as const;

/** Takes the diff as it came. In a pipe a line keeps its carriage return, so that the patch still applies. */
export function renderPatch(diff: string): string {
  const ending = isTerminal(process.stdout) ? plain('\r') : '\r';
  let inHeader = false;
  return diff
    .split('\n')
    .slice(0, -1)
    .map((line) => {
      inHeader = line.startsWith('diff ') || (inHeader && !line.startsWith('@@'));
      const text = line.endsWith('\r') ? plain(line.slice(0, -1)) + ending : plain(line);
      const style = inHeader
        ? 'bold'
        : (colours as Partial<Record<string, 'red' | 'green' | 'cyan'>>)[line.charAt(0)];
      return style ? paint(style, text) : text;
    })
    .join('\n');
}

const quoted = (path: string) => (/[\t\n]/.test(path) ? JSON.stringify(path) : path);

export function renderStat({ files }: TaskDiff): string {
  if (files.length === 0) return '';
  const sum = (side: 'added' | 'removed') => files.reduce((total, file) => total + file[side], 0);
  return lines(
    table(files, {
      FILE: ({ path, oldPath }) => (oldPath ? `${quoted(oldPath)} => ` : '') + quoted(path),
      STATUS: (it) => it.status,
      LINES: (it) => (it.binary ? 'binary' : `+${it.added} -${it.removed}`),
    }),
    `${count(files.length, 'file')} changed, ${count(sum('added'), 'insertion')}(+), ${count(sum('removed'), 'deletion')}(-)`,
  );
}

const indented = (text: string) => text.trimEnd().replace(/^(?=.)/gm, '  ');

export function renderReviews(reviews: Review[]): string {
  return paragraphs(
    ...reviews.map(({ at, by, verdict, commit, reason, comments }) =>
      lines(
        `${timestamp(at) ?? ''} ${by} ${verdict} ${shortCommit(commit) ?? ''}`,
        indented(reason),
        ...comments.flatMap(({ path, line, removed, quote, text }) => [
          indented(`${quoted(path)}:${removed ? '-' : ''}${line}: ${text}`),
          paint('dim', indented(indented(quote.split('\n').at(-1) ?? ''))),
        ]),
      ),
    ),
  );
}

export function renderDependants(dependants: Dependant[]): string {
  if (dependants.length === 0) return 'Steward knows of nothing that depended on it.';
  const why = ({ reasons, files }: Dependant) =>
    reasons.map((reason) => {
      if (reason !== 'same_files') return reason === 'stacked' ? 'is stacked on it' : 'comes after it';
      const more = files.length > 3 ? ' and more' : '';
      return `also changed ${files.slice(0, 3).map(oneLine).join(', ')}${more}`;
    });
  return lines(
    'These depended on it, and are left as they are:',
    table(dependants, {
      TASK: (it) => it.taskId,
      'LANDED AS': (it) => shortCommit(it.commit),
      WHY: (it) => why(it).join('; '),
      TITLE: (it) => it.title,
    }),
  );
}
