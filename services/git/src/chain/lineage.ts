import type { Mirror } from '../mirror/mirror';
import { readCommits, type Commit } from './commits';

/**
 * How some changes relate to a chain's tip, if a squash is taken to have its source as a second
 * parent. Git does not know that, and would merge a stacked branch from too far back.
 */
export interface Lineage {
  /** The commits of the changes that are not ancestors of the tip that this was read for. */
  unmerged: ReadonlyMap<string, Commit>;
  /** The tip's own history, as far back as any change forks. */
  history: ReadonlyMap<string, Commit>;
  /** The candidates' sources and their ancestors, among others. */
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

export async function readLineage(mirror: Mirror, tip: string, changes: string[]): Promise<Lineage> {
  const unmerged = await readCommits(mirror, [...changes, `^${tip}`]);
  const parents = [...unmerged.values()].flatMap((commit) => commit.parents);
  const history = await readSince(mirror, tip, [...new Set(parents.filter((id) => !unmerged.has(id)))]);
  // When commit dates are out of order, git may list an ancestor of the tip as not being one.
  for (const id of history.keys()) unmerged.delete(id);

  // A cherry-pick copies the trailers, but brings none of what its source stood on. The original shows it up.
  const copied = new Set([...unmerged.values()].map(({ source }) => source));
  const sourceOf = ({ source }: Commit) => (source && !copied.has(source) ? [source] : []);
  const sources = [...history.values()].flatMap(sourceOf);
  const squashed = await readCommits(mirror, [...sources, `^${tip}`], ['--ignore-missing']);
  const edges = new Map<string, string[]>();
  for (const [id, commit] of [...unmerged, ...squashed]) edges.set(id, commit.parents);
  for (const [id, commit] of history) edges.set(id, [...commit.parents, ...sourceOf(commit)]);
  return { unmerged, history, absorbed: new Set(squashed.keys()), edges };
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
