import { isDeepStrictEqual } from 'node:util';
import { diffArrays } from 'diff';
import { isMapping, keyOf, valueAt, writeYaml, type Mapping, type Path } from './values';

interface Change {
  key: string;
  action: 'add' | 'change' | 'remove';
  /** As in a unified diff. */
  lines: string[];
}

const CONTEXT = 2;
/** Two texts that differ by more are shown whole, since comparing them would take seconds. */
const MOST_EDITS = 1000;

/** `shown` gives what may be shown of a value. Values that look the same there may still differ. */
export function difference(
  before: Mapping,
  after: Mapping,
  shown: (value: unknown, path: Path) => unknown,
  above: Path = [],
): Change[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key): Change[] => {
    const [path, from, to] = [[...above, key], valueAt(before, key), valueAt(after, key)];
    if (isDeepStrictEqual(from, to)) return [];
    if (isMapping(from) && isMapping(to)) return difference(from, to, shown, path);
    const action = from === undefined ? 'add' : to === undefined ? 'remove' : 'change';
    return [
      { key: keyOf(path), action, lines: compare(linesOf(shown(from, path)), linesOf(shown(to, path))) },
    ];
  });
}

function linesOf(value: unknown): string[] {
  if (value === undefined) return [];
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
  return (typeof value === 'string' && value !== '' ? value : writeYaml(value))
    .replace(/\n$/, '')
    .split(/\r?\n/);
}

function compare(from: string[], to: string[]): string[] {
  const parts = diffArrays(from, to, { maxEditLength: MOST_EDITS });
  const mark = (sign: string, lines: string[]) => lines.map((line) => `${sign}${line}`);
  if (!parts) return [...mark('-', from), ...mark('+', to)];
  return parts.flatMap(({ added, removed, value }, index) => {
    if (added || removed) return mark(added ? '+' : '-', value);
    const [head, tail] = [index > 0 ? CONTEXT : 0, index < parts.length - 1 ? CONTEXT : 0];
    if (value.length <= head + tail + 1) return mark(' ', value);
    return mark(' ', [...value.slice(0, head), '…', ...value.slice(value.length - tail)]);
  });
}

/** The keys that a file does not mention, and that have the same value after it as before. */
export function leftOut(file: Mapping, before: Mapping, after: Mapping, above: Path = []): string[] {
  return Object.entries(before).flatMap(([key, from]) => {
    const [path, given, to] = [[...above, key], valueAt(file, key), valueAt(after, key)];
    if (
      isMapping(from) &&
      isMapping(to) &&
      (isMapping(given) || path.length === 1 || !Object.keys(from).length)
    )
      return key === 'settings' && !given ? [key] : leftOut(isMapping(given) ? given : {}, from, to, path);
    return given === undefined && isDeepStrictEqual(from, to) ? [keyOf(path)] : [];
  });
}
