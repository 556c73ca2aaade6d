import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';
import { decode } from '@steward/text';
import { parse as parseJson, type ParseError } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';

const LARGEST_FILE = 64 * 2 ** 20;
const ASSIGNMENT = /(?<=^|[\s;])([A-Z][A-Z\d_]*)=((?:"[^"]*"|'[^']*'|[^\s;"'])*)/g;

/** Undefined for all but a regular file, so that a link or a pipe which an agent has left does no harm. */
export function readText(file: string, largest = LARGEST_FILE): string | undefined {
  let descriptor;
  try {
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = fstatSync(descriptor);
    return stats.isFile() && stats.size <= largest ? decode(readFileSync(descriptor)) : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Undefined for what is malformed, which the program itself will report. */
export function parseSettings(text = '', name = '.json'): unknown {
  try {
    return name.endsWith('.toml') ? parseToml(text, { integersAsBigInt: 'asNeeded' }) : JSON.parse(text);
  } catch {
    const errors: ParseError[] = [];
    const value: unknown = parseJson(text, errors, { allowTrailingComma: true });
    return errors.length === 0 ? value : undefined;
  }
}

/** The object at a path of keys, or an empty one. */
export function objectAt(value: unknown, ...keys: string[]): Record<string, unknown> {
  const [key, ...rest] = keys;
  const object = (typeof value === 'object' && value !== null ? value : {}) as Record<string, unknown>;
  return key === undefined ? object : objectAt(object[key], ...rest);
}

export function texts(...values: unknown[]): string[] {
  return values.filter((value): value is string => typeof value === 'string' && value !== '');
}

/** `env` with the variables that a shell script sets, as far as that can be told without running it. */
export function withAssignments(script: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const result = { ...env };
  for (const [, name = '', word = ''] of script.replace(/^\s*#.*/gm, '').matchAll(ASSIGNMENT)) {
    const value = word
      .replace(/^~(?=\/|$)/, '$HOME')
      .replace(
        /\$(?:(\w+)|\{(\w+)(?::-([^{}$]*))?\})/g,
        (all, plain?: string, braced?: string, fallback?: string) =>
          result[plain ?? braced ?? ''] || (fallback ?? all),
      )
      .replace(/["']/g, '');
    if (!/[$`]/.test(value)) result[name] = value;
  }
  return result;
}
