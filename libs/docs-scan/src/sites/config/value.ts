// A configuration is plain data, with a `Computed` wherever only running it would give the value.

export type Table = Record<string, unknown>;

export class Computed {
  constructor(
    /** A `call` is of a package or a YAML tag. A `choice` is one of its parts. */
    readonly kind: 'unknown' | 'call' | 'choice' | 'function',
    readonly parts: unknown[] = [],
    /** The package or the tag, or a function's source. */
    readonly name = '',
    readonly call?: (args: unknown[]) => unknown,
  ) {}
}

export const UNKNOWN = new Computed('unknown');
/** The key that marks a table which may have more keys than could be read. */
export const OPEN = '...';

export const isComputed = (value: unknown): value is Computed => value instanceof Computed;
export const isTable = (value: unknown): value is Table =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !isComputed(value);

export const choice = (...parts: unknown[]): unknown =>
  new Set(parts).size === 1 ? parts[0] : new Computed('choice', parts);

/** Each value that it may have. */
const optionsOf = (value: unknown): unknown[] =>
  isComputed(value) && value.kind === 'choice' ? value.parts.flatMap(optionsOf) : [value];

export function get(value: unknown, ...[key, ...rest]: string[]): unknown {
  if (key === undefined) return value;
  if (isComputed(value))
    return value.kind === 'choice' ? choice(...value.parts.map((it) => get(it, key, ...rest))) : UNKNOWN;
  if (!isTable(value)) return undefined;
  return Object.hasOwn(value, key) ? get(value[key], ...rest) : OPEN in value ? UNKNOWN : undefined;
}

export const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** A list's items, or a lone value as a list of one. It has the items of every choice. */
export const listOf = (value: unknown): unknown[] =>
  optionsOf(value)
    .flatMap((it) => (Array.isArray(it) ? it.flatMap(optionsOf) : [it]))
    .filter((it) => it !== undefined && it !== null && it !== false);

export const textsOf = (value: unknown): string[] => listOf(value).filter((it) => typeof it === 'string');

export const entriesOf = (value: unknown): [string, unknown][] =>
  optionsOf(value).flatMap((it) => (isTable(it) ? Object.entries(it).filter(([key]) => key !== OPEN) : []));

/** Whether some of a table's keys, or of a list's items, could not be read. */
export const isPartial = (value: unknown): boolean =>
  listOf(value).some((it) => isComputed(it) || (isTable(it) && OPEN in it));

/** What a function returns. Any other value is its own result. */
export const resultOf = (value: unknown): unknown =>
  isComputed(value) && value.call ? value.call([]) : value;

export function merge(base: unknown, own: unknown): unknown {
  if (isComputed(base) && isTable(own)) return { ...own, [OPEN]: true };
  if (!isTable(base) || !isTable(own)) return own ?? base;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(own).map(([key, it]) => [key, merge(base[key], it)])),
  };
}

const argumentsOf = (value: unknown): unknown[] =>
  isComputed(value) && value.parts.length > 0
    ? value.parts.flatMap(argumentsOf)
    : isTable(value) || isComputed(value)
      ? [value]
      : [];

/** The settings in calls such as `withPlugin({…})({…})`, as one table. It is open unless the calls are trusted to add nothing. */
export function unwrapped(value: unknown, isTrusted = false): unknown {
  if (!isComputed(value) || (value.kind === 'choice' && !isTrusted)) return value;
  const parts = argumentsOf(value);
  return parts.filter(isTable).reduce(merge, isTrusted && parts.every(isTable) ? {} : UNKNOWN);
}

export interface Plugin {
  /** Empty if it is the project's own, or cannot be told. */
  name: string;
  options?: unknown;
  /** Of one that is written in the configuration. */
  source?: string;
}

const sourceOf = (value: unknown): string =>
  isComputed(value)
    ? value.name
    : entriesOf(value)
        .map(([key, it]) => `${key} ${sourceOf(it)}`)
        .join('\n');

/** Reads `name`, `[name, options]`, `{name: options}`, `name(options)`, and plugins that are written in place. */
export function pluginsOf(list: unknown): Plugin[] {
  return listOf(list).flatMap((item): Plugin[] => {
    if (typeof item === 'string') return [{ name: item }];
    if (Array.isArray(item)) return pluginsOf(item[0]).map((it) => ({ ...it, options: item[1] as unknown }));
    if (isComputed(item) && item.kind === 'call') return [{ name: item.name, options: item.parts[0] }];
    if (isComputed(item)) return [{ name: '', source: item.kind === 'function' ? item.name : undefined }];
    if (typeof get(item, 'name') === 'string') return [{ name: '', source: sourceOf(item) }];
    return entriesOf(item).map(([name, options]) => ({ name, options }));
  });
}
