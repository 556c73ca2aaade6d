import { present } from '@steward/api';
import type { Match } from '@steward/secret-scan';
import { readCommits, type Commit } from '../chain/commits';
import { readEdits, type Edit, type Entry } from '../chain/diffs';
import { notHeldBy, notIn } from './baseline';
import type { Scanner } from './scanner';

export interface Scanned extends Commit {
  /** The secrets that it has, and that neither its parents nor the origin's lasting branches have. */
  hits: Match[];
}

/** The blob of a file or a link. */
export const contentOf = (entry: Entry): string[] => /^1[02]0\d+ (\w+)$/.exec(entry ?? '')?.slice(1) ?? [];

export const inName = (scanner: Scanner, { path }: Edit) => scanner.find(Buffer.from(path, 'latin1'));

/**
 * The commits from `base` to `tip` that the origin's lasting branches lack, each after its parents. A secret is a
 * hit only in the commit that brings it in, so whatever any of them holds is either a hit or older than all.
 */
export async function scanCommits(scanner: Scanner, base: string, tip: string): Promise<Scanned[]> {
  if (base === tip) return [];
  const { mirror, published } = scanner;
  const revisions = [tip, ...[base, ...published].map((commit) => `^${commit}`)];
  const commits = [...(await readCommits(mirror, revisions, ['--topo-order', '--reverse'])).values()];
  const added = await findAdded(scanner, commits);
  const fresh = new Set(await notHeldBy(scanner, published, [...added.values()].flat()));
  return commits.map((commit) => ({
    ...commit,
    hits: present(added.get(commit.id)).filter((match) => fresh.has(match)),
  }));
}

async function findAdded(scanner: Scanner, commits: Commit[]): Promise<Map<string, Match[]>> {
  const added = new Map<string, Match[]>();
  const unknown = commits.filter(({ id }) => {
    const matches = scanner.added.get(id);
    if (matches) added.set(id, matches);
    return !matches;
  });
  const diffs = await readEdits(
    scanner.mirror,
    unknown.flatMap(({ id, parents }) =>
      (parents.length > 0 ? parents : ['']).map((from) => ({ from, to: id })),
    ),
  );
  const scopes = unknown.map((commit) => {
    const [first = [], ...others] = diffs.splice(0, commit.parents.length || 1);
    // A merge's own edits are those that differ from every parent.
    const paths = others.map((diff) => new Set(diff.map(({ path }) => path)));
    const own = first.filter(({ path }) => paths.every((changed) => changed.has(path)));
    // The commit's own object has its message and its author.
    const objects = [commit.id, ...own.flatMap(({ after }) => contentOf(after))];
    return {
      commit,
      own,
      objects,
      older: [first, ...others].flat().flatMap(({ before }) => contentOf(before)),
    };
  });
  const found = await scanner.inObjects(scopes.flatMap(({ objects }) => objects));

  for (const { commit, own, objects, older } of scopes) {
    const names = own.flatMap(({ path, before }) => (before ? [] : path)).join('\n');
    const all = [
      ...objects.flatMap((id) => found.get(id) ?? []),
      ...(await scanner.find(Buffer.from(names, 'latin1'))),
    ];
    const matches = await notHeldBy(scanner, commit.parents, await notIn(scanner, older, all));
    added.set(commit.id, matches);
    // A Git LFS object may yet arrive.
    if (objects.every((id) => found.get(id))) scanner.added.set(commit.id, matches);
  }
  return added;
}

export function unapprovedIn(commits: Scanned[], approved: string[] = []): Set<string> {
  const ids = new Set(commits.flatMap(({ hits }) => hits.map(({ id }) => id)));
  for (const id of approved) ids.delete(id);
  return ids;
}
