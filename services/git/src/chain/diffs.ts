import type { Mirror } from '../mirror/mirror';

export const DIRECTORY = '040000';

/** A mode and an object id, with a space between. Undefined where a path does not exist. */
export type Entry = string | undefined;

export interface Edit {
  /** One character for each byte, because a file name need not be UTF-8. */
  path: string;
  before: Entry;
  after: Entry;
}

function isDirectory(entry: Entry): boolean {
  return entry?.startsWith(DIRECTORY) ?? false;
}

/** The id of an ordinary file's content. Links and submodules have none. */
export function blobOf(entry: Entry): string | undefined {
  return entry?.startsWith('100') ? entry.slice(entry.indexOf(' ') + 1) : undefined;
}

/** Its path as people read it. */
export function nameOf({ path }: Pick<Edit, 'path'>): string {
  return Buffer.from(path, 'latin1').toString();
}

export function touchesFile({ before, after }: Edit): boolean {
  return !isDirectory(before ?? after);
}

/**
 * For each pair of commits, the files and directories that differ. A rename is a deletion and an addition.
 * `from` is empty for a root commit.
 */
export async function readEdits(mirror: Mirror, pairs: { from: string; to: string }[]): Promise<Edit[][]> {
  if (pairs.length === 0) return [];
  const { bytes } = await mirror.git(
    [
      'diff-tree',
      '--stdin',
      '--always',
      '--root',
      '-r',
      '-t',
      '-z',
      '--raw',
      '--no-renames',
      '--ignore-submodules=none',
    ],
    { input: pairs.map(({ from, to }) => (from ? `${to} ${from}\n` : `${to}\n`)).join('') },
  );
  const diffs: Edit[][] = [];
  const fields = bytes.toString('latin1').split('\0');
  for (let at = 0; at < fields.length - 1; at++) {
    const field = fields[at] ?? '';
    if (!field.startsWith(':')) {
      diffs.push([]);
      continue;
    }
    const [oldMode, newMode, oldId, newId] = field.slice(1).split(' ');
    diffs
      .at(-1)
      ?.push({ path: fields[++at] ?? '', before: entry(oldMode, oldId), after: entry(newMode, newId) });
  }
  if (diffs.length !== pairs.length)
    throw new Error(`git compared ${diffs.length} of ${pairs.length} commits`);
  return diffs;
}

function entry(mode = '', id = ''): Entry {
  return mode === '000000' ? undefined : `${mode} ${id}`;
}

/**
 * Whether a merge would simply make this edit, given what the other side has at its path. Files must
 * be as the edit found them. The rules for directories leave git every case in which it might see a
 * directory that was renamed or that clashes with a file.
 */
export function appliesPlainly({ before, after }: Edit, found: Entry): boolean {
  if (!isDirectory(after)) return found === before;
  return isDirectory(found) || (before === undefined && found === undefined);
}
