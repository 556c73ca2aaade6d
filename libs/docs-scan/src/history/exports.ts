import type { Folder } from '../folder/folder';
import { readHistory, recentCommits } from './log';

const SOURCES = [
  ...['ts', 'tsx', 'mts', 'cts', 'js', 'jsx', 'mjs', 'cjs'].map((extension) => `*.${extension}`),
  ...['*.min.js', '*dist/*', '*node_modules/*', '*.test.*', '*.spec.*', '*__tests__/*'].map(
    (it) => `:!${it}`,
  ),
  ...['test', 'tests', 'docs', 'examples', 'website', '.yarn'].map((folder) => `:!${folder}/*`),
];
const PATCH = [
  '--patch',
  '--unified=0',
  '--no-ext-diff',
  '--no-textconv',
  '--find-renames',
  '--diff-filter=DMR',
];

/** What a removed line looks like: it has this word, and matches. */
export interface Trace {
  word: string;
  pattern: RegExp;
}

/** A change that took a line away. */
export interface Removal {
  /** Unset if it is not committed. */
  commit?: string;
  before: string;
}

/** For each trace, the changes that removed such a line of code, newest first. */
export async function readRemovals(folder: Folder, traces: Trace[]): Promise<Map<Trace, Removal[]>> {
  const byWord = new Map<string, Trace[]>();
  for (const it of new Set(traces)) byWord.set(it.word, [...(byWord.get(it.word) ?? []), it]);
  const log = ['log', '--first-parent', '--format=%x00%H %P', ...PATCH, ...(await recentCommits(folder))];
  const [uncommitted, committed] = await Promise.all(
    [['diff-index', ...PATCH, 'HEAD'], log].map(async (args) =>
      (await readHistory(folder, [...args, '--', ...SOURCES])).toString('utf8', 0, 2 ** 28),
    ),
  );
  const removals = new Map<Trace, Removal[]>();
  let change: Removal = { before: 'HEAD' };
  for (const [line] of `${uncommitted ?? ''}\n${committed ?? ''}`.matchAll(
    /(?<=^|\n)(?:\0|-(?!-- )).{0,2000}/g,
  )) {
    if (line.startsWith('\0')) {
      const [commit, before = ''] = line.slice(1).split(' ');
      change = { commit, before };
      continue;
    }
    for (const word of line.match(/[\w$]+/g) ?? []) {
      for (const trace of byWord.get(word) ?? []) {
        const known = removals.get(trace) ?? [];
        if (known.at(-1) !== change && trace.pattern.test(line.slice(1)))
          removals.set(trace, [...known, change]);
      }
    }
  }
  return removals;
}

/** The commit that wrote each of these lines, through moves and changes of spacing. One not committed has none. */
export async function readAuthorship(
  folder: Folder,
  file: string,
  lines: number[],
): Promise<Map<number, string>> {
  const ranges = [...new Set(lines)].map((line) => `-L${line},${line}`);
  const options = ['--porcelain', '-w', '-M', '--no-textconv', '--ignore-revs-file='];
  const blame = (await readHistory(folder, ['blame', ...options, ...ranges, '--', file])).toString();
  return new Map(
    [...blame.matchAll(/^(?!0{40})([\da-f]{40,}) \d+ (\d+)/gm)].map(([, commit = '', line]) => [
      Number(line),
      commit,
    ]),
  );
}

/** Whether `later` has `earlier` in its history, or is it. */
export async function isAncestor(folder: Folder, earlier: string, later: string): Promise<boolean> {
  return (await readHistory(folder, ['merge-base', earlier, later])).toString().trim() === earlier;
}

/** Whether all its commits are read, and the clone has them with their files. */
export async function hasWholeHistory(folder: Folder): Promise<boolean> {
  const ask = async (...args: string[]) => (await readHistory(folder, args)).toString().trim();
  const [shallow, filters, range] = await Promise.all([
    ask('rev-parse', '--is-shallow-repository'),
    ask('config', '--get-regexp', String.raw`^remote\..*\.partialclonefilter$`),
    recentCommits(folder),
  ]);
  return shallow === 'false' && filters === '' && range.length === 1;
}

/** A commit's plain files, each with the id of its content. Empty if the clone lacks the commit. */
export async function readTree(folder: Folder, commit: string): Promise<Map<string, string>> {
  const listing = (await readHistory(folder, ['ls-tree', '-r', '-z', commit])).toString();
  return new Map(
    [...listing.matchAll(/(?<=^|\0)100\d+ blob (\w+)\t([^\0]+)/g)].map(([, id = '', path = '']) => [
      path,
      id,
    ]),
  );
}

/** Those that the clone has. */
export async function readBlobs(folder: Folder, ids: string[]): Promise<Map<string, Buffer>> {
  const batch = await readHistory(folder, ['cat-file', '--batch'], ids.map((id) => `${id}\n`).join(''));
  const blobs = new Map<string, Buffer>();
  for (let at = 0, end; (end = batch.indexOf('\n', at)) >= 0;) {
    const [id = '', , size] = batch.toString('utf8', at, end).split(' ');
    at = size === undefined ? end + 1 : end + Number(size) + 2;
    if (size !== undefined) blobs.set(id, batch.subarray(end + 1, at - 1));
  }
  return blobs;
}
