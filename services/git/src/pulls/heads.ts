import { present, UnavailableError } from '@steward/api';
import type { PullHead } from '@steward/api/internal/git/v1/mirror';
import type { Watched } from '@steward/api/internal/task/v1/pull';
import type { PullSummary } from '@steward/forge';
import { readCommits } from '../chain/commits';
import { keep } from '../mirror/keep';
import type { Mirror } from '../mirror/mirror';
import { isAncestor, resolve } from '../mirror/refs';
import { FETCH, type Origin } from '../origin/origin';

const MOST_UPDATES = 100;
const KEPT_HEADS = 200;
const NOBODY = { 'user.name': 'Steward', 'user.email': 'steward@localhost' };

/** Brings a pull request's head into the mirror, and its target as it was then. */
export async function fetchHead(origin: Origin, { number, head, isFork, url }: PullSummary): Promise<void> {
  const isHere = async () => (await resolve(origin.mirror, [`${head}^{commit}`]))[0] === head;
  await origin.fetch();
  if (isFork || !(await isHere()))
    await origin.run([...FETCH, origin.url, `refs/pull/${number}/head`], [1, 128]);
  if (await isHere()) return keep(origin.mirror, [head]);
  throw new UnavailableError(`the origin does not serve ${head.slice(0, 12)}, the head of ${url}, yet`, {
    reason: 'origin_unreachable',
  });
}

/** The tree that git alone makes of two commits, as a forge does. Undefined if they conflict. */
export async function plainMerge(mirror: Mirror, ours: string, theirs: string): Promise<string | undefined> {
  const { exitCode, stdout } = await mirror.git(
    ['merge-tree', '--write-tree', '--no-messages', ours, theirs],
    {
      accept: [1],
    },
  );
  return exitCode === 0 ? stdout.split('\n', 1)[0] : undefined;
}

/**
 * The tree that a forge's rebase makes, or undefined if that conflicts. It may differ from the merge's, as when one
 * commit makes an edit that the target has too, and the next takes it back.
 */
export async function plainRebase(mirror: Mirror, onto: string, head: string): Promise<string | undefined> {
  const flags = ['--no-merges', '--cherry-pick', '--right-only', '--topo-order', '--reverse'];
  let [tree] = await resolve(mirror, [`${onto}^{tree}`]);
  for (const { id, parents } of (await readCommits(mirror, [`${onto}...${head}`], flags)).values()) {
    const [parent] = parents;
    if (!tree || !parent) return undefined;
    // Git 2.39 takes no merge base, so what there is so far is made a sibling of the commit.
    const { stdout } = await mirror.git(['commit-tree', '-p', parent, '-m', 'Rebase', tree], {
      config: NOBODY,
    });
    tree = await plainMerge(mirror, stdout.trim(), id);
  }
  return tree;
}

/**
 * A head, and then each commit that it is a mere update of: a merge of the target with nothing added. Whether
 * Steward or a person asked for one makes no difference, so nothing has to be remembered across a crash.
 */
export async function withoutUpdates(mirror: Mirror, head: string, targetTip: string): Promise<string[]> {
  const found = [head];
  for (let id = head; found.length <= MOST_UPDATES; found.push(id)) {
    const { parents, tree } = present((await readCommits(mirror, [id], ['--no-walk'])).get(id));
    const [before, merged, third] = parents;
    if (!before || !merged || third || !(await isAncestor(mirror, merged, targetTip))) break;
    if ((await plainMerge(mirror, before, merged)) !== tree) break;
    id = before;
  }
  return found;
}

export interface Trace {
  /** `earlier` is a head of Steward's or the author's that a newer commit of the task is to replace. */
  stands: 'current' | 'earlier' | 'pushed';
  /** As they should be recorded now. */
  heads: PullHead[];
}

/** What a pull request's head is to its change. */
export async function traceHead(
  origin: Origin,
  { pull, change, chain }: Watched,
  now: PullSummary,
): Promise<Trace> {
  let { heads } = present(pull);
  const recorded = (head: string) => heads.findLast((it) => it.head === head);
  let known = recorded(now.head);
  if (!known) {
    await fetchHead(origin, now);
    const line = await withoutUpdates(origin.mirror, now.head, (await origin.resolve(now.target)).commit);
    const index = line.findIndex(recorded);
    const updated = (known = recorded(line[index] ?? ''));
    if (!updated) return { stands: 'pushed', heads };
    heads = [
      ...heads,
      ...line
        .slice(0, index)
        .reverse()
        .map((head) => ({ ...updated, head })),
    ];
  }
  const { commit, rebuilds } = present(known);
  const isRebuilt = pull?.own && rebuilds < (chain.at(-1)?.rebuilds ?? 0);
  if (commit !== change?.commit || isRebuilt) return { stands: 'earlier', heads };
  // A push that goes back to one of the others is a new change from now on.
  return { stands: 'current', heads: heads.filter((it) => it.commit === commit).slice(-KEPT_HEADS) };
}
