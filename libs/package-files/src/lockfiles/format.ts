import { isDeepStrictEqual } from 'node:util';
import { isTable, mergeMaps, mergeValues, type Sides, type Table } from '../three-way';

/** The version of a package that is a folder. Its manifest has the real one, which is no pin. */
export const LOCAL = '(a folder)';

/** A package that a lockfile takes from somewhere. */
export interface Pin {
  /** What it is imported as. */
  name: string;
  version: string;
  /** Where it comes from, and whatever else says which bytes it is. */
  source: string;
  hashes: string[];
}

/** Which version of `name` something gets: a package that depends on it, a range, or the whole project. */
export interface Choice {
  by: string;
  name: string;
  version: string;
}

/** Any other value in the file, such as a command that a package installs. */
export interface Detail {
  of: string;
  field: string;
  value: string;
}

/** Every value in a table, but for the fields that are read as pins and choices, or that the tool works out afresh. */
export function detailsOf(of: string, table: Table, except: readonly string[]): Detail[] {
  function leaves(field: string, value: unknown): Detail[] {
    if (Array.isArray(value)) return value.flatMap((item) => leaves(field, item));
    if (isTable(value)) return Object.entries(value).flatMap(([key, it]) => leaves(`${field}.${key}`, it));
    return value === undefined ? [] : [{ of, field, value: JSON.stringify(value) }];
  }
  return Object.entries(table).flatMap(([key, value]) => (except.includes(key) ? [] : leaves(key, value)));
}

export const WHOLE_FILE = 'the file';

/** What a lockfile says, whatever its format. */
export interface Lock {
  /** The version of the format. */
  format: string;
  pins: Pin[];
  choices: Choice[];
  details: Detail[];
}

export interface Format {
  /** May throw anything for a file that is not of this format. */
  read(text: string): Lock;
  /**
   * A lockfile with both sides' pins. Left with one side's, a tool would choose the newest version of all that the
   * other added. It need not be consistent, since the tool mends it. The base is unset if both sides added the file.
   */
  seed(sides: Sides<string>): string;
  /** For `sh`, in the lockfile's folder. It runs no install script, and keeps every pin that it can. */
  command(ours: string): string;
  /** Undoes what the tool took from its surroundings. */
  restore?(result: string, ours: string): string;
  /** The manifest chooses the versions, and this file only has their hashes. */
  onlyHashes?: true;
}

/** For a seed. Where both sides changed a value ours stays, and the tool or the check has the last word. */
export function mergeLoosely(sides: Sides<unknown>): unknown {
  return mergeValues(sides, ({ ours, theirs }) => ours ?? theirs);
}

/** For a seed. What one side removed stays, since the other may have come to need it. The tool prunes the rest. */
export function unite<T>(
  sides: Sides<ReadonlyMap<string, T>>,
  onBoth: (sides: Sides<T | undefined>) => T | undefined = ({ ours }) => ours,
): Map<string, T> {
  return mergeMaps(sides, (values) => {
    const { base, ours, theirs } = values;
    if (ours === undefined || theirs === undefined) return ours ?? theirs;
    if (isDeepStrictEqual(theirs, base)) return ours;
    return isDeepStrictEqual(ours, base) ? theirs : onBoth(values);
  });
}

/** Runs a Node package manager that may be installed only through Corepack. */
export const viaCorepack = (tool: string) =>
  `COREPACK_ENABLE_AUTO_PIN=0 COREPACK_ENABLE_DOWNLOAD_PROMPT=0 $(command -v ${tool} >/dev/null || echo corepack) ${tool}`;
