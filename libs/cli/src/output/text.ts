import { stripVTControlCharacters } from 'node:util';

// Control characters other than tab and newline, and those that reorder text.
const unsafe = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text that shows its control characters, so that a terminal does not obey them. */
export function plain(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(unsafe, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`;
  });
}

/** For a program's output, whose colours and redrawn lines are noise and not content. */
export function plainOutput(text: string): string {
  return plain(stripVTControlCharacters(text).replace(/\r\n?/g, '\n'));
}

/** A copy in which every string is plain. */
export function sanitize<T>(value: T): T {
  if (typeof value === 'string') return plain(value) as T;
  if (Array.isArray(value)) return value.map(sanitize) as T;
  if (typeof value !== 'object' || value === null || value instanceof Date) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, sanitize(field)])) as T;
}

export function oneLine(text: string): string {
  return text.replace(/[\t\n]+/g, ' ');
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}

export function shortCommit(commit: string | undefined): string | undefined {
  return commit?.slice(0, 10);
}

/** Tells the user something that is not the command's result. */
export function note(message: string): void {
  process.stderr.write(`${plain(message)}\n`);
}
