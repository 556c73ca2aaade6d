import { parse as parseJson, type ParseError } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import type { Reader } from './model';

/** Matches a path that ends in one of these names, which are regular expressions with plain dots. */
export function named(...names: string[]): RegExp {
  return new RegExp(`(?:^|/)(?:${names.join('|').replaceAll('.', '\\.')})$`);
}

/** The lines that are neither blank nor comments. */
export function codeLines(text: string): string[] {
  return text
    .split(/\r?\n/)
    .map((line) => line.trim())
    .filter((line) => line !== '' && !/^(#(?!!)|\/\/)/.test(line));
}

/** For a list of what to test, to which entries may be added. */
export const unlessAdded = (before: unknown): boolean => before !== undefined;

export const whole: Reader = (text) => ({ '': codeLines(text) });

export const presence: Reader = () => ({ '': true });

/** The lines that match, each named by its first word. */
export function lines(pattern: RegExp): Reader {
  return (text) =>
    group(
      codeLines(text).flatMap((line) =>
        pattern.test(line) ? [[/^[^\s=:]*/.exec(line)?.[0] ?? '', line]] : [],
      ),
    );
}

export function group(entries: [string, unknown][]): Record<string, unknown[]> {
  const groups = new Map<string, unknown[]>();
  for (const [name, value] of entries) {
    const values = groups.get(name) ?? [];
    values.push(value);
    groups.set(name, values);
  }
  return Object.fromEntries(groups);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function readJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parseJson(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors.length > 0) throw new SyntaxError('it is not JSON');
  return value;
}

export const readToml = (text: string): unknown => parseToml(text, { integersAsBigInt: 'asNeeded' });

/** Every value that is not a table, by its dotted key. */
export function leavesOf(value: unknown, key = ''): [string, unknown][] {
  if (!isRecord(value)) return [[key, value]];
  return Object.entries(value).flatMap(([name, inner]) => leavesOf(inner, key ? `${key}.${name}` : name));
}

/** The values of a format whose dotted keys match. */
export function keys(parse: (text: string) => unknown, pattern: RegExp): Reader {
  return (text) => Object.fromEntries(leavesOf(parse(text)).filter(([key]) => pattern.test(key)));
}

/** As `keys`, with a name for each item of a list. */
export function items(parse: (text: string) => unknown, pattern: RegExp): Reader {
  return (text) =>
    Object.fromEntries(
      Object.entries(keys(parse, pattern)(text)).flatMap(([key, list]) =>
        [list].flat().map((item) => [`${key}: ${String(item)}`, true]),
      ),
    );
}

export function readIni(text: string): unknown {
  const entries: [string, string][] = [];
  let section = '';
  let key = '';
  for (const line of text.split(/\r?\n/)) {
    if (/^\s*([#;]|$)/.test(line)) continue;
    const header = /^\[(.*)\]/.exec(line);
    if (header) section = header[1] ?? '';
    else if (/^\S/.test(line)) key = line.split(/[=:]/, 1)[0]?.trim() ?? '';
    if (!header) entries.push([`${section}.${key}`, line.trim().replace(/\s+/g, ' ')]);
  }
  return group(entries);
}

/** The names under which two readings differ. */
export function differences(before: Record<string, unknown>, after: Record<string, unknown>): string[] {
  const show = (value: unknown) =>
    JSON.stringify(value, (_, it: unknown) => (typeof it === 'bigint' ? String(it) : it));
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].filter(
    (name) => show(before[name]) !== show(after[name]),
  );
}
