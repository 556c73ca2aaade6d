import type { CompareRequest } from '@steward/api/internal/git/v1/change';
import type { FileDiff } from '@steward/api/task/v1/review';
import type { Mirror } from '../mirror/mirror';
import type { Scanner } from '../scan/scanner';
import type { Sides } from './sides';
import { asUtf8 } from './utf16';

type Options = Pick<CompareRequest, 'renames' | 'paths' | 'maxPatchBytes'>;

const HEADER = Buffer.from('\ndiff --git ');
const config = { 'core.quotePath': 'false', 'diff.renameLimit': '5000' };
const statuses: Record<string, string> = { A: 'added', D: 'deleted', R: 'renamed' };

/** The files that differ, in git's order. Secrets are masked. */
export async function* diff(scanner: Scanner, sides: Sides, options: Options): AsyncGenerator<FileDiff> {
  const { mirror } = scanner;
  const { paths, maxPatchBytes } = options;
  const compare = ({ from, to }: Sides, ...flags: string[]) => [
    ...['diff-tree', '-r', '--ignore-submodules=none', options.renames ? '--find-renames' : '--no-renames'],
    ...[...flags, from, to],
  ];
  const list = async (of: Sides) =>
    readListing((await mirror.git(compare(of, '-z', '--raw', '--numstat'), { config })).stdout);
  let listed = await list(sides);
  const binary = listed.flatMap(({ file }) => (file.binary ? [file.path, file.oldPath ?? file.path] : []));
  const readable = await asUtf8(mirror, sides, binary);
  if (readable !== sides) listed = await list(readable);

  const isWanted = ({ path, oldPath = path }: FileDiff) =>
    paths.length === 0 || paths.includes(path) || paths.includes(oldPath);
  const patches = readPatches(mirror, compare(readable, '--patch'), maxPatchBytes);
  try {
    for (const { file, sections } of listed.slice(0, listed.findLastIndex((it) => isWanted(it.file)) + 1)) {
      for (let left = maxPatchBytes > 0 ? sections : 0; left > 0; left--) {
        const { done, value } = await patches.next();
        if (done) throw new Error(`git gave no patch for ${file.path}`);
        if (isWanted(file)) file.patch += scanner.mask(value.text, undefined, maskEachLine);
        file.truncated ||= value.truncated;
      }
      if (isWanted(file)) yield { ...file, conflicted: sides.conflicts.includes(file.path) };
    }
  } finally {
    await patches.return(undefined);
  }
}

/** Keeps the lines of a secret that has several, and their first column, so that later lines keep their numbers. */
const maskEachLine = (secret: string) => secret.replace(/(^|\n[^\n]?)[^\n]*/g, '$1***');

/** Reads `--raw --numstat -z`: a record for each file, and then a count for each. */
function readListing(output: string): { file: FileDiff; sections: number }[] {
  const fields = output.split('\0').values();
  const next = () => fields.next().value ?? '';
  const records = [];
  let field = next();
  for (; field.startsWith(':'); field = next()) {
    const letter = field.charAt(field.lastIndexOf(' ') + 1);
    records.push({ letter, oldPath: letter === 'R' ? next() : undefined, path: next() });
  }
  return records.map(({ letter, ...names }) => {
    const [added, removed] = field.split('\t');
    // The count of a rename is followed by its two names.
    for (let skip = letter === 'R' ? 3 : 1; skip > 0; skip--) field = next();
    const counts = { added: Number(added) || 0, removed: Number(removed) || 0, binary: added === '-' };
    const status = statuses[letter] ?? 'modified';
    return {
      file: { ...names, status, ...counts, patch: '', truncated: false, conflicted: false },
      // A file that becomes a link is shown as deleted and added.
      sections: letter === 'T' ? 2 : 1,
    };
  });
}

/** Splits git's output at each file's header. A generated file's patch can be of any size, so only its start is held. */
async function* readPatches(mirror: Mirror, args: string[], mostBytes: number) {
  const child = mirror.start(args, { config }).on('error', (error) => child.stdout.destroy(error));
  const exited = new Promise((resolve) => child.on('close', resolve));
  child.stderr.resume();
  let [pieces, size, rest]: [Buffer[], number, Buffer] = [[], 0, Buffer.alloc(0)];
  function add(bytes: Buffer): void {
    if (size < mostBytes) pieces.push(bytes.subarray(0, mostBytes - size));
    size += bytes.length;
  }
  function take() {
    const [bytes, truncated] = [Buffer.concat(pieces), size > mostBytes];
    [pieces, size] = [[], 0];
    // Half a line could be half a secret, which would not be recognised.
    return { text: bytes.toString('utf8', 0, bytes.lastIndexOf('\n') + 1), truncated };
  }
  try {
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      rest = Buffer.concat([rest, chunk]);
      for (let at; (at = rest.indexOf(HEADER)) >= 0; rest = rest.subarray(at + 1)) {
        add(rest.subarray(0, at + 1));
        yield take();
      }
      add(rest.subarray(0, -HEADER.length));
      rest = rest.subarray(-HEADER.length);
    }
    if ((await exited) !== 0) throw new Error('git stopped before the end of the diff');
    add(rest);
    if (size > 0) yield take();
  } finally {
    child.kill();
  }
}
