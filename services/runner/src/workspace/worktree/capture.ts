import { existsSync } from 'node:fs';
import { mkdir, rm, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { present } from '@steward/api';
import { shown } from '@steward/lfs';
import { nulSeparated } from '../checkout/attributes';
import { ifMissing, listFolder, readPlainFile, splitNul } from '../../host';
import type { Shell } from '../shell';
import { commitTree, contains, merge, treeOf } from './commits';
import { entriesOf, lfsConfig, mayConvert, undoConversions } from './conversions';
import { addNotes, describeUnfiltered, readNotes, unfilteredIn, type Unfiltered } from './filters';
import type { Worktree } from './layout';
import { findNestedWork } from './nested';
import { snapshotMessage } from './start';
import { readRefs } from './worktree';

/** A worktree's state, as git objects. */
export interface Capture {
  head: string;
  /** A commit that the next one must also have as a parent. */
  merging?: string;
  /** The files, with uncommitted edits and untracked files. */
  tree: string;
  /** A state that is no result, such as half of a rebase, and why. It is only kept reachable. */
  aside?: { commit: string; reason: string };
  /** The edits that it leaves out. A state that has any is no result. */
  unfiltered?: Unfiltered[];
}

export interface CaptureOptions {
  /** Where the session began. */
  start: { head: string; merging?: string; tree?: string };
  /** The paths of the project's copied files. */
  secretPaths: string[];
  /** Without it, files whose filter the setup configured are taken only as far as the agent's git has cleaned them. */
  shell?: Shell;
}

/** Reads everything that the agent has done, without touching its files, index or refs. */
export async function capture(worktree: Worktree, options: CaptureOptions): Promise<Capture> {
  const { gitDir, path } = worktree;
  const refs = await readRefs(worktree);
  const tip = refs.get(`refs/heads/${worktree.branch}`);
  const head = refs.get('HEAD') ?? tip ?? options.start.head;
  const mergeHead = await readPlainFile(join(gitDir, 'MERGE_HEAD')).catch(ifMissing(undefined));

  // An empty folder, without even a `.git`, is a removed worktree and not a request to delete every file.
  await mkdir(path, { recursive: true });
  const removed = (await listFolder(path)).length === 0;
  const merging = removed ? undefined : mergeHead?.content.toString().split('\n')[0];
  const { tree, unfiltered } = removed
    ? { tree: await treeOf(worktree, head), unfiltered: [] }
    : await captureFiles(worktree, { head, merging }, options);
  let state: Capture = { head, tree, merging };

  const rebasing = ['rebase-merge', 'rebase-apply'].some((name) => existsSync(join(gitDir, name)));
  if (tip && (rebasing || !(await contains(worktree, head, tip)))) {
    state = await returnToBranch(worktree, state, tip, rebasing);
  }
  const committed = await unfilteredSince(worktree, tipsOf(state), options.start);
  if (committed.length > 0 || (await hasCommittedSecrets(worktree, state, options)))
    state = await uncommit(worktree, state, options, committed);
  const all = [...unfiltered, ...committed];
  if (all.length > 0 || (await readNotes(worktree)).unfiltered.length > 0)
    await addNotes(worktree, { unfiltered: all });
  return all.length > 0 ? { ...state, unfiltered: all } : state;
}

/** Has the agent's git clean what was edited under the setup's filters, for the captures that have no `shell`. */
export async function runConfiguredFilters(worktree: Worktree, options: CaptureOptions): Promise<void> {
  if ((await readNotes(worktree)).configured.length > 0) await capture(worktree, options);
}

/** A commit that the next session turns back into uncommitted edits, or just `head` if there are none. */
export async function snapshotOf(worktree: Worktree, state: Capture): Promise<string> {
  const { head, merging, tree } = state;
  if (await isCommitted(worktree, state)) return head;
  return commitTree(worktree, tree, tipsOf(state), snapshotMessage(head, merging));
}

/** Commits what is uncommitted. */
export async function resultOf(worktree: Worktree, state: Capture, message: string): Promise<string> {
  const { head, merging, tree, unfiltered } = state;
  if (unfiltered) throw new Error(describeUnfiltered(worktree, unfiltered));
  if (await isCommitted(worktree, state)) return head;
  return commitTree(worktree, tree, merging ? [head, merging] : [head], message);
}

/** Whether the agent has commits, on other branches or in the stash, that `saved` lacks. */
export async function hasStrayCommits(worktree: Worktree, saved: string): Promise<boolean> {
  return (await strayCommits(worktree, saved)).length > 0;
}

/** A snapshot that has those commits as further parents, so that the worktree can go. */
export async function wholeSnapshotOf(worktree: Worktree, state: Capture): Promise<string> {
  const snapshot = await snapshotOf(worktree, state);
  const strays = await strayCommits(worktree, snapshot);
  const unfiltered = await unfilteredSince(worktree, strays, { head: snapshot });
  if (unfiltered.length > 0) throw new Error(describeUnfiltered(worktree, unfiltered));
  const message = "A worktree's files, with its other branches and its stash as further parents";
  return strays.length === 0 ? snapshot : commitTree(worktree, state.tree, [snapshot, ...strays], message);
}

/** The tips of those branches, and each entry of that stash. */
async function strayCommits(worktree: Worktree, saved: string): Promise<string[]> {
  const refs = [...(await readRefs(worktree))];
  const own = refs.filter(
    ([name]) => /^refs\/(heads\/|stash$)/.test(name) && name !== `refs/heads/${worktree.branch}`,
  );
  // Only its log knows the older entries of a stash.
  const log = await readPlainFile(join(worktree.gitDir, 'logs/refs/stash')).catch(ifMissing(undefined));
  const stashed = log?.content.toString().match(/(?<=^[0-9a-f]{40} )[0-9a-f]{40}/gm) ?? [];
  const tips = [...new Set([...own.map(([, id]) => id), ...stashed])];
  const known = [...remotesIn(refs), saved];
  if (tips.every((tip) => known.includes(tip))) return [];
  const input = beyond(tips, known).join('\n');
  const lacking = new Set(
    (await worktree.ask(['rev-list', '--ignore-missing', '--stdin'], { input })).split('\n'),
  );
  return tips.filter((id) => lacking.has(id));
}

function remotesIn(refs: Iterable<[name: string, id: string]>): string[] {
  return [...refs].flatMap(([name, id]) => (name.startsWith('refs/remotes/') ? id : []));
}

/** The tips of the target that the agent has been shown. Unlike any other remote's, they came from the mirror. */
export async function shownTargets(worktree: Worktree): Promise<string[]> {
  const input = remotesIn(await readRefs(worktree)).join('\n');
  // The private git folder has no objects but the clone's.
  const env = { GIT_OBJECT_DIRECTORY: join(worktree.privateDir, 'objects') };
  return (
    (await worktree.ask(['cat-file', '--batch-check'], { env, input })).match(/^\w+(?= commit )/gm) ?? []
  );
}

async function unfilteredSince(
  worktree: Worktree,
  tips: string[],
  { head, merging }: CaptureOptions['start'],
) {
  if (tips.every((tip) => tip === head || tip === merging)) return [];
  return unfilteredIn(worktree, beyond(tips, [head, merging, ...(await shownTargets(worktree))]));
}

/** Git's words for the commits of `tips` that `known` lacks. */
export function beyond(tips: string[], known: (string | undefined)[]): string[] {
  return [...tips, ...known.flatMap((id) => (id ? `^${id}` : []))];
}

function tipsOf({ head, merging, aside }: Capture): string[] {
  return [head, merging, aside?.commit].filter((tip) => tip !== undefined);
}

/** What the last capture could not hold, since it lies in a nested repository or its filter did not run. */
export async function uncapturedWork(worktree: Worktree): Promise<string[]> {
  const { unfiltered } = await readNotes(worktree);
  return [
    ...(await nestedWork(worktree)),
    ...unfiltered.map(({ path, filter }) => `${shown(path)} needs the filter ${filter}`),
  ];
}

export function nestedWork(worktree: Worktree): Promise<string[]> {
  return findNestedWork(worktree, captureIndex(worktree));
}

function captureIndex({ privateDir }: Worktree): string {
  return join(privateDir, 'capture-index');
}

async function isCommitted(worktree: Worktree, { head, merging, tree, aside }: Capture): Promise<boolean> {
  return !merging && !aside && tree === (await treeOf(worktree, head));
}

async function captureFiles(
  worktree: Worktree,
  { head, merging }: CaptureOptions['start'],
  options: CaptureOptions,
) {
  const [theirs, ours] = [join(worktree.gitDir, 'index'), captureIndex(worktree)];
  const env = { GIT_INDEX_FILE: ours };
  const add = () => addAll(worktree, env);
  await rm(`${ours}.lock`, { force: true });
  let staged: Buffer;
  try {
    // Their index knows the ignored files that they added by force, and spares reading unchanged files.
    const { content, mtime } = present(await readPlainFile(theirs));
    await writeFile(ours, content);
    await utimes(ours, mtime, mtime);
    staged = await add();
  } catch {
    await rm(ours, { force: true });
    await worktree.git(['read-tree', head], { env });
    staged = await add();
  }
  await resetSecrets(worktree, env, options);
  const others = [merging, options.start.tree].filter((tree) => tree !== undefined);
  const unfiltered = (await mayConvert(worktree, env))
    ? await undoConversions(worktree, env, { head, others, staged: entriesOf(staged), shell: options.shell })
    : [];
  return { tree: await worktree.ask(['write-tree'], { env }), unfiltered };
}

/** Returns the listing of the entries that the index had before. */
async function addAll(worktree: Worktree, env: Record<string, string>): Promise<Buffer> {
  const listing = await worktree.git(['ls-files', '-z', '--stage'], { env });
  // Git would run `git status` in each nested repository that it tracks, and so the filters that it names.
  const entries = listing.bytes.includes('160000 ') ? splitNul(listing.stdout) : [];
  const tracked = entries.flatMap((entry) => /^160000 [^\t]*\t(.*)$/s.exec(entry)?.[1] ?? []);
  if (tracked.length > 0) {
    const input = tracked.map((path) => `${path}\0`).join('');
    await worktree.git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { env, input });
  }
  const addAllBut = (paths: string[]) =>
    worktree.git(['add', '--all', '--', '.', ...paths.map((path) => `:(exclude,literal)${path}`)], {
      env,
      config: lfsConfig(worktree),
    });
  try {
    await addAllBut(tracked);
  } catch (error) {
    // Git adds nothing while a nested repository has no commit.
    const { stdout } = await worktree.git(['ls-files', '-z', '--others', '--exclude-standard'], { env });
    const nested = splitNul(stdout).filter((path) => path.endsWith('/'));
    if (nested.length === 0) throw error;
    await addAllBut([...tracked, ...nested.map((path) => path.slice(0, -1))]);
  }
  return listing.bytes;
}

async function resetSecrets(worktree: Worktree, env: Record<string, string>, options: CaptureOptions) {
  if (options.secretPaths.length === 0) return;
  const args = ['--literal-pathspecs', 'reset', '-q', options.start.head, '--', ...options.secretPaths];
  await worktree.git(args, { env });
}

/** For an agent whose `HEAD` lacks commits of the task's branch. */
async function returnToBranch(worktree: Worktree, state: Capture, tip: string, rebasing: boolean) {
  const commit = await commitTree(worktree, state.tree, [state.head], 'Work outside the task branch');
  const merged = rebasing ? undefined : await merge(worktree, tip, commit);
  if (merged?.conflicts.length === 0) {
    const merging = (await contains(worktree, tip, state.head)) ? undefined : state.head;
    return { head: tip, tree: merged.tree, merging };
  }
  const reason = rebasing
    ? 'left a rebase unfinished'
    : "left the task's branch for work that conflicts with it";
  return { head: tip, tree: await treeOf(worktree, tip), aside: { commit, reason } };
}

async function hasCommittedSecrets(
  worktree: Worktree,
  state: Capture,
  { start, secretPaths }: CaptureOptions,
) {
  if (secretPaths.length === 0) return false;
  const commits = beyond(tipsOf(state), [start.head, start.merging]);
  const args = ['rev-list', '-1', '--full-history', ...commits, '--', ...secretPaths];
  return (await worktree.ask(['--literal-pathspecs', ...args])) !== '';
}

/** Turns the agent's commits into uncommitted edits, without the copied files and the unfiltered ones. */
async function uncommit(
  worktree: Worktree,
  state: Capture,
  options: CaptureOptions,
  unfiltered: Unfiltered[],
) {
  const { start } = options;
  const env = { GIT_INDEX_FILE: captureIndex(worktree) };
  await worktree.git(['read-tree', state.tree], { env });
  await resetSecrets(worktree, env, options);
  if (unfiltered.length > 0) {
    const reset = ['reset', '-q', '--pathspec-from-file=-', '--pathspec-file-nul', start.tree ?? start.head];
    const input = nulSeparated(unfiltered.map(({ path }) => path));
    await worktree.git(['--literal-pathspecs', ...reset], { env, input });
  }
  const stillMerged =
    start.merging && (state.merging ?? (await contains(worktree, state.head, start.merging)));
  return {
    head: start.head,
    merging: stillMerged ? start.merging : undefined,
    tree: await worktree.ask(['write-tree'], { env }),
  };
}
