import { present } from '@steward/api';
import { LRUCache } from 'lru-cache';
import type { Mirror } from '../mirror/mirror';
import { attributesOf } from './attributes';
import { readCommits, type Commit } from './commits';
import { mergeChanges } from './merge';

/**
 * How some changes relate to a chain's tip, if a squash is taken to have its source as a second
 * parent. Git does not know that, and would merge a stacked branch from too far back.
 */
export interface Lineage {
  /** The commits of the changes that are not ancestors of the tip that this was read for. */
  unmerged: ReadonlyMap<string, Commit>;
  /** The tip's own history, as far back as any change forks. */
  history: ReadonlyMap<string, Commit>;
  /** The commits that the tip has only as a squash or a rebase, among others. */
  absorbed: Set<string>;
  /** Parents and sources, as far back as any change forks. */
  edges: Map<string, string[]>;
}

export interface Fork {
  /** The merge bases: none for unrelated histories, and the change itself if it has landed. */
  bases: string[];
  /** The commits that are new, each after its parents. */
  own: Commit[];
}

/** The answers of `holdsSource`, which a commit's id decides for good. */
const checked = new LRUCache<string, boolean>({ max: 100_000 });

export async function readLineage(mirror: Mirror, tip: string, changes: string[]): Promise<Lineage> {
  const unmerged = await readCommits(mirror, [...changes, `^${tip}`]);
  const parents = [...unmerged.values()].flatMap((commit) => commit.parents);
  const history = await readSince(mirror, tip, [...new Set(parents.filter((id) => !unmerged.has(id)))]);
  // When commit dates are out of order, git may list an ancestor of the tip as not being one.
  for (const id of history.keys()) unmerged.delete(id);

  const sources = [...history.values()].flatMap(({ source }) => source ?? []);
  const squashed = await readCommits(mirror, [...sources, `^${tip}`], ['--ignore-missing']);
  const edges = new Map<string, string[]>();
  for (const [id, commit] of [...unmerged, ...squashed, ...history]) edges.set(id, commit.parents);

  // Checking a trailer takes a merge, so only those are checked that would hide a commit of the changes.
  const hiding = descendantsOf(unmerged.keys(), squashed);
  const absorbed = new Set<string>();
  for (const landing of landingsIn(history)) {
    const relevant = landing.filter(({ source = '' }) => hiding.has(source) && squashed.has(source));
    // The mirror may lack the later sources of a branch that was rebased and deleted.
    const known = landing.slice(landing.findIndex(({ source = '' }) => squashed.has(source)));
    if (relevant.length === 0 || !(await holdsSource(mirror, known))) continue;
    for (const { id, parents, source = '' } of relevant) {
      edges.set(id, [...parents, source]);
      absorbed.add(source);
    }
  }
  for (const id of absorbed)
    for (const parent of squashed.get(id)?.parents ?? []) if (squashed.has(parent)) absorbed.add(parent);
  return { unmerged, history, absorbed, edges };
}

/** These commits, and all that stand on them. */
function descendantsOf(ids: Iterable<string>, commits: ReadonlyMap<string, Commit>): Set<string> {
  const children = new Map<string, string[]>();
  for (const { id, parents } of commits.values())
    for (const parent of parents) children.set(parent, [...(children.get(parent) ?? []), id]);
  const reached = new Set(ids);
  for (const id of reached) for (const child of children.get(id) ?? []) reached.add(child);
  return reached;
}

/** The commits that name a task, oldest landing first. Each landing has its commits newest first: a rebase makes several. */
function landingsIn(history: ReadonlyMap<string, Commit>): Commit[][] {
  const named = [...history.values()].filter(({ taskId }) => taskId !== undefined);
  const previous = ({ parents: [parent = ''], taskId }: Commit) =>
    history.get(parent)?.taskId === taskId ? history.get(parent) : undefined;
  const earlier = new Set(named.map(previous));
  return named.reverse().flatMap((last) => {
    if (earlier.has(last)) return [];
    const landing = [last];
    for (let next = previous(last); next; next = previous(next)) landing.push(next);
    return [landing];
  });
}

/**
 * Whether a landing holds all that its source would bring to the commit beneath it. A cherry-pick copies the
 * trailers, but brings none of what the source stood on.
 */
async function holdsSource(mirror: Mirror, landing: Commit[]): Promise<boolean> {
  const { id, tree, source: change } = present(landing[0]);
  const [parent] = present(landing.at(-1)).parents;
  const known = checked.get(id);
  if (known !== undefined || !parent || !change) return known ?? false;

  const beneath = present((await readCommits(mirror, [parent], ['--no-walk'])).get(parent));
  const lineage = await readLineage(mirror, parent, [change]);
  const { bases } = forkOf(lineage, change);
  // The first merge repeats the queue's own. The second allows for a commit that somebody has added to.
  const tips = [
    { commit: parent, tree: beneath.tree },
    { commit: id, tree },
  ];
  const sides = bases.length > 0 ? tips.map((tip) => ({ tip, change, bases })) : [];
  const merges = await mergeChanges(mirror, await attributesOf(mirror, beneath.tree), lineage, sides);
  const holds = merges.some((merge) => merge.outcome === 'clean' && merge.tree === tree);
  checked.set(id, holds);
  return holds;
}

/** The tip's history since the earliest of these ancestors. */
async function readSince(mirror: Mirror, tip: string, forks: string[]): Promise<Map<string, Commit>> {
  const older = forks.filter((fork) => fork !== tip);
  if (older.length === 0) return new Map();
  const [earliest] =
    older.length === 1
      ? older
      : (await mirror.git(['merge-base', '--octopus', ...older], { accept: [1] })).stdout.split('\n');
  return readCommits(mirror, earliest ? [tip, `^${earliest}`] : [tip]);
}

export function forkOf(lineage: Lineage, change: string): Fork {
  const { own, frontier } = walk(lineage, change);
  if (frontier.length < 2) return { bases: frontier, own };

  const behind = new Set(frontier.flatMap((id) => lineage.edges.get(id) ?? []));
  for (const id of behind) for (const parent of lineage.edges.get(id) ?? []) behind.add(parent);
  return { bases: frontier.filter((id) => !behind.has(id)), own };
}

/** Notes that a change is in the chain from now on, as `candidate` if that is known. */
export function absorb(lineage: Lineage, change: string, candidate?: { id: string; parent: string }): void {
  for (const { id } of walk(lineage, change).own) lineage.absorbed.add(id);
  if (!candidate) return;
  checked.set(candidate.id, true);
  lineage.absorbed.add(candidate.id);
  lineage.edges.set(candidate.id, [candidate.parent, change]);
}

/** A change's commits back to where it forks, with those that the chain has only as a squash. */
export function ancestorsOf({ unmerged }: Lineage, change: string): Set<string> {
  const reached = new Set([change]);
  for (const id of reached) for (const parent of unmerged.get(id)?.parents ?? []) reached.add(parent);
  return reached;
}

/** A change's commits that the chain lacks, each after its parents, and those that it has where they end. */
function walk({ unmerged, absorbed }: Lineage, change: string) {
  const found = { own: [] as Commit[], frontier: [] as string[] };
  const reached = new Set<string>();
  // A commit waits here beneath its parents. A branch can be too long for recursion.
  const pending: (string | Commit)[] = [change];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (typeof next !== 'string') found.own.push(next);
    else if (!reached.has(next)) {
      reached.add(next);
      const commit = absorbed.has(next) ? undefined : unmerged.get(next);
      if (commit) pending.push(commit, ...commit.parents.toReversed());
      else found.frontier.push(next);
    }
  }
  return found;
}
