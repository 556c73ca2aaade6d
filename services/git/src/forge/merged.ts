import { UnavailableError } from '@steward/api';
import type { PullRequest } from '@steward/forge';
import { readCommits } from '../chain/commits';
import { keep } from '../mirror/keep';
import { isAncestor, resolve } from '../mirror/refs';
import type { Origin } from '../origin/origin';
import type { Offer, Standing } from './offer';

const short = (commit: string) => commit.slice(0, 12);

/** Reads from git itself what a merge has put on the target, whoever made it. */
export async function mergedAs(origin: Origin, offer: Offer, pull: PullRequest): Promise<Standing> {
  const { mirror } = origin;
  const { target, proposal, changes } = offer;
  await origin.fetch();
  const merged = pull.mergeCommit ?? pull.head;
  const [tree, ...tested] = await resolve(
    mirror,
    [merged, ...proposal.tips].map((commit) => `${commit}^{tree}`),
  );
  const now = origin.tips().get(target)?.commit;
  if (!tree || !now || !(await isAncestor(mirror, merged, now)))
    return { outcome: 'taken_over', detail: `its merge is no longer on ${target}` };
  await keep(mirror, [merged]);

  // A rebase makes new commits, which keep their trailers. A squash leaves one for all.
  const recent = await readCommits(mirror, [merged, `^${offer.base}`], ['--topo-order']);
  const byTask = new Map([...recent].reverse().map(([id, { taskId }]) => [taskId, id]));
  const isIntact = pull.head === offer.tip && (await isAncestor(mirror, offer.tip, merged));
  return {
    outcome: 'landed',
    commits: changes.map(({ rootId, candidate }) => (isIntact ? candidate : (byTask.get(rootId) ?? merged))),
    untested: tested.includes(tree)
      ? undefined
      : neverTested(
          offer,
          pull,
          proposal.tips.includes(pull.head) ? `${target} had moved` : 'somebody had added to it',
        ),
  };
}

export function neverTested({ target }: Offer, { url, mergeCommit, head }: PullRequest, why: string): string {
  return `${url} was merged as ${short(mergeCommit ?? head)}, whose tree was never tested: ${why}. Check ${target}, and run "steward queue resume".`;
}

/** The forge shows the target somewhere other than at the base. */
export async function movedTo(origin: Origin, offer: Offer, pull?: PullRequest): Promise<Standing> {
  const { target, base, tip } = offer;
  await origin.fetch();
  const now = origin.tips().get(target)?.commit;
  if (now === base) {
    throw new UnavailableError(
      `the forge does not show ${target} at ${short(base)}, as git does. Check that FORGE_TOKEN may see the repository.`,
      { reason: 'forge_unusable' },
    );
  }
  if (!now || !(await isAncestor(origin.mirror, tip, now)))
    return { outcome: 'target_moved', detail: `${target} has moved` };
  // It was merged, and the forge does not say so yet.
  const mergeCommit = await mergeOf(origin, tip, now);
  return pull && mergeCommit ? mergedAs(origin, offer, { ...pull, mergeCommit }) : { outcome: 'landed' };
}

/** The commit that brought `tip` onto the first-parent line of `now`, unless it is on that line itself. */
async function mergeOf({ mirror }: Origin, tip: string, now: string): Promise<string | undefined> {
  const list = async (...flags: string[]) =>
    (await mirror.git(['rev-list', ...flags, `${tip}..${now}`])).stdout.split('\n');
  const descendants = new Set(await list('--ancestry-path'));
  const line = (await list('--first-parent', '--parents')).map((it) => it.split(' '));
  const [commit, parent] = line.findLast(([id]) => id && descendants.has(id)) ?? [];
  return parent === tip ? undefined : commit;
}
