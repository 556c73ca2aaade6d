import { stripVTControlCharacters } from 'node:util';
import { isTerminal, paint } from './colour';
import { oneLine } from './text';

type Cell = string | number | false | undefined;

const GAP = '  ';
const NARROWEST_LAST_COLUMN = 20;

const textOf = (cell: Cell) => (cell === undefined || cell === false ? '' : String(cell));
const widthOf = (text: string) => (text.includes('\x1b') ? stripVTControlCharacters(text) : text).length;
export const pad = (text: string, width: number) => text + ' '.repeat(Math.max(0, width - widthOf(text)));

/** Columns that are empty throughout are left out. On a terminal the last is cut to fit, so it must have no colour. */
export function table<Row>(rows: Row[], columns: Record<string, (row: Row) => Cell>, whenEmpty = ''): string {
  if (rows.length === 0) return whenEmpty;
  const filled = Object.entries(columns)
    .map(([heading, cell]) => [heading, ...rows.map((row) => oneLine(textOf(cell(row))))])
    .filter((cells) => cells.some((cell, index) => index > 0 && cell !== ''));
  const last = filled.pop() ?? [];
  const widths = filled.map((cells) => cells.reduce((most, cell) => Math.max(most, widthOf(cell)), 0));
  const used = widths.reduce((sum, width) => sum + width + GAP.length, 0);
  const screen = (isTerminal(process.stdout) && process.stdout.columns) || Infinity;
  const room = Math.max(NARROWEST_LAST_COLUMN, screen - used);

  return last
    .map((end, index) => {
      const start = filled.map((cells, column) => pad(cells[index] ?? '', widths[column] ?? 0));
      const line = [...start, widthOf(end) > room ? `${end.slice(0, room - 1)}…` : end].join(GAP).trimEnd();
      return index === 0 ? paint('dim', line) : line;
    })
    .join('\n');
}

/** Labelled values, one under the other. Those that are empty are left out. */
export function fields(values: Record<string, Cell>): string {
  const shown = Object.entries(values).filter(([, value]) => textOf(value) !== '');
  const width = Math.max(...shown.map(([label]) => label.length));
  return shown
    .map(([label, value]) => {
      const text = textOf(value).replaceAll('\n', `\n${' '.repeat(width)}${GAP}`);
      return `${paint('dim', label.padEnd(width))}${GAP}${text}`;
    })
    .join('\n');
}

/** A heading over indented text, or nothing if there is no text. */
export function section(heading: string, text: string | undefined): string {
  return text ? `${paint('bold', heading)}\n${text.trimEnd().replace(/^(?=.)/gm, GAP)}` : '';
}

export function paragraphs(...parts: Cell[]): string {
  return parts.filter(Boolean).join('\n\n');
}

export function lines(...parts: Cell[]): string {
  return parts.filter(Boolean).join('\n');
}

/** Breaks sentences at spaces. Tables, indented lines and `commands` stay whole, so that they can be read and copied. */
export function wrap(text: string, width: number): string {
  return text.replace(/^(?!.* {2}).+$/gm, (line) => {
    const rows: string[] = [];
    for (const word of line.match(/(?:`[^`]*`|\S)+/g) ?? []) {
      const longer = `${rows.at(-1) ?? ''} ${word}`;
      if (rows.length > 0 && widthOf(longer) <= width) rows[rows.length - 1] = longer;
      else rows.push(word);
    }
    return rows.join('\n');
  });
}
