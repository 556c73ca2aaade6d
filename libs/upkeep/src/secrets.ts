import { randomUUID } from 'node:crypto';
import { git, gitText } from '@steward/git';
import { parsePointer } from '@steward/lfs';
import { createFinder, LARGEST_CHECKED, type Match } from '@steward/secret-scan';
import { excluding, type Scope } from './discover';

/** Never its value, nor anything from which that could be guessed. */
interface Secret {
  kind: string;
  /** Where it was first committed. */
  commit: string;
  path: string;
  line?: number;
  /** Where it still is, each as `path` or `path:line`. */
  places: string[];
}

interface Version {
  blob: string;
  path: string;
  commit: string;
}

const BATCH_BYTES = 32 * 2 ** 20;
const NO_FILE = /^(0+|160000)$/;

/** Looks for secrets in HEAD's files, and with `history` in all that led to them. */
export async function findCommittedSecrets({ folder, ignore }: Scope, { history }: { history: boolean }) {
  const paths = ['--', '.', ...excluding(ignore)];
  const raw = ['--raw', '-z', '--no-abbrev', '--no-renames', '--relative'];
  const head = await gitText(folder, ['rev-parse', 'HEAD']);
  const empty = await gitText(folder, ['hash-object', '-t', 'tree', '--stdin'], { input: '' });
  const present = versionsIn(
    (await git(folder, ['diff-tree', '-r', ...raw, empty, head, ...paths])).stdout,
    head,
  );
  const log = [
    'log',
    '--reverse',
    '--topo-order',
    '--full-history',
    '--root',
    '-c',
    '--no-show-signature',
    '--format=%H',
  ];
  const earlier = history
    ? versionsIn((await git(folder, [...log, ...raw, head, ...paths])).stdout, head)
    : [];

  const finder = await createFinder([], randomUUID());
  const matches = new Map<string, Match[]>();
  const unchecked = new Set<string>();
  const versions = [...earlier, ...present];
  for await (const [blob, content] of readBlobs(folder, [...new Set(versions.map((it) => it.blob))])) {
    if (!content || parsePointer(content)) unchecked.add(blob);
    else matches.set(blob, await finder.find(content));
  }

  const secrets = new Map<string, Secret>();
  for (const [index, { blob, commit, path: name }] of versions.entries()) {
    for (const { id, kind, line, probe } of matches.get(blob) ?? []) {
      // A match without a value stands for an archive that is too large to unpack.
      if (probe === undefined) {
        unchecked.add(blob);
        continue;
      }
      const path = finder.mask(name);
      const secret = secrets.get(id) ?? { kind, commit, path, line, places: [] };
      if (index >= earlier.length) secret.places.push(line ? `${path}:${line}` : path);
      secrets.set(id, secret);
    }
  }
  const isCutOff = history && (await gitText(folder, ['rev-parse', '--is-shallow-repository'])) === 'true';
  if (isCutOff && secrets.size === 0)
    throw new Error(
      'the history could not be checked, as this clone is shallow. Run "git fetch --unshallow", or give --no-history.',
    );
  return {
    blobs: matches.size,
    secrets: [...secrets.values()],
    /** Files in Git LFS, and those that are too large. */
    unchecked: [
      ...new Set(versions.filter(({ blob }) => unchecked.has(blob)).map(({ path }) => finder.mask(path))),
    ],
  };
}

/** Reads git's raw format. A merge's entry has a colon, a mode and a blob for each parent. */
function versionsIn(output: string, commit: string): Version[] {
  const versions: Version[] = [];
  const fields = output.split('\0');
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at]?.trim() ?? '';
    if (!field.startsWith(':')) commit = field || commit;
    else {
      const words = field.split(' ');
      const [mode = '', blob = '', path = ''] = [
        words[field.lastIndexOf(':') + 1],
        words.at(-2),
        fields[++at],
      ];
      if (!NO_FILE.test(mode)) versions.push({ blob, path, commit });
    }
  }
  return versions;
}

/** A blob that is too large comes without its content. */
async function* readBlobs(folder: string, blobs: string[]): AsyncGenerator<[string, Buffer?]> {
  const ask = (mode: string, ids: string[]) =>
    git(folder, ['cat-file', `${mode}=%(objectsize)`], { input: ids.map((id) => `${id}\n`).join('') });
  const sizes = (await ask('--batch-check', blobs)).stdout.split('\n').map(Number);
  const batches: { blob: string; size: number }[][] = [];
  let room = 0;
  for (const [index, blob] of blobs.entries()) {
    const size = sizes[index] ?? NaN;
    if (Number.isNaN(size)) throw new Error(`git cannot read the object ${blob}`);
    if (size > LARGEST_CHECKED) yield [blob];
    else if ((room -= size + 1) >= 0) batches.at(-1)?.push({ blob, size });
    else {
      batches.push([{ blob, size }]);
      room = BATCH_BYTES - size;
    }
  }
  for (const batch of batches) {
    const { bytes } = await ask(
      '--batch',
      batch.map(({ blob }) => blob),
    );
    let at = 0;
    for (const { blob, size } of batch) {
      const start = bytes.indexOf('\n', at) + 1;
      yield [blob, bytes.subarray(start, start + size)];
      at = start + size + 1;
    }
  }
}
