import { NotFoundError, present, RefusedError, suggest } from '@steward/api';
import type { Work } from '@steward/api/internal/git/v1/mirror';
import { readCommits, type Commit } from '../chain/commits';
import { readLineage } from '../chain/lineage';
import { findReverted } from '../chain/reverted';
import { tryAlone } from '../chain/trial';
import type { Mirror } from '../mirror/mirror';
import { keep } from '../mirror/keep';
import { resolve, WORK, type Tip } from '../mirror/refs';
import type { Origin } from '../origin/origin';

const LISTED_COMMITS = 1000;

type Commits = ReadonlyMap<string, Commit>;

/** Fetches the origin and keeps the tips of these branches, whatever becomes of the branches. Errors name their `places`. */
export async function pinBranches(
  origin: Origin,
  target: string,
  branches: string[],
  places = branches,
): Promise<Work[]> {
  await origin.fetch();
  const tips = origin.tips();
  const offers = branches.map((name) => {
    const [tip, field] = [tips.get(name), `branches[${places.indexOf(name)}]`];
    if (tip) return { name, commit: tip.commit, field };
    throw new NotFoundError(
      `the origin has no branch called "${name}". Push it first. ${suggest(name, [...tips.keys()])}`,
      { field },
    );
  });
  return pinCommits(origin, target, offers);
}

/** Keeps commits that the mirror has, as work that is offered to a target. */
export async function pinCommits(
  origin: Origin,
  target: string,
  offers: { name: string; commit: string; field: string }[],
): Promise<Work[]> {
  const commits = offers.map(({ commit }) => commit);
  const base = await origin.resolve(target);
  const { mirror } = origin;
  const [lineage] = await Promise.all([readLineage(mirror, base.commit, commits), keep(mirror, commits)]);
  const found = await readTips(mirror, lineage.unmerged, commits);
  for (const [index, tip] of found.entries()) {
    const landed = (await findReverted(mirror, lineage, base, tip))?.slice(0, 12);
    if (!landed) continue;
    const { name, field } = present(offers[index]);
    throw new RefusedError(
      `${name} holds work that landed as ${landed} and has been reverted on ${target}, so a merge would leave that work out. ` +
        `To land it again, revert the revert on a new branch. Otherwise, merge ${target} into the branch.`,
      { reason: 'reverted', field },
    );
  }
  return found.map((tip) => workOf(lineage.unmerged, tip));
}

export async function inspectWork(
  mirror: Mirror,
  base: Tip,
  { taskId, fence, fallbackCommit }: { taskId: string; fence: number; fallbackCommit?: string },
): Promise<Work | undefined> {
  const revisions = [`${WORK}${taskId}/${fence}`, ...(fallbackCommit ? [fallbackCommit] : [])];
  const found = await resolve(
    mirror,
    revisions.map((revision) => `${revision}^{commit}`),
  );
  const commit = found.find((id) => id !== undefined);
  if (!commit) return undefined;
  const [lacking, [outcome]] = await Promise.all([
    readCommits(mirror, [commit, `^${base.commit}`]),
    tryAlone(mirror, base, [commit]),
    keep(mirror, [commit]),
  ]);
  const [tip] = await readTips(mirror, lacking, [commit]);
  return { ...workOf(lacking, present(tip)), differs: outcome !== 'empty' };
}

/** `lacking` has those of the tips that are not on the target. */
async function readTips(mirror: Mirror, lacking: Commits, tips: string[]): Promise<Commit[]> {
  const landed = await readCommits(
    mirror,
    tips.filter((tip) => !lacking.has(tip)),
    ['--no-walk'],
  );
  return tips.map((tip) => present(lacking.get(tip) ?? landed.get(tip)));
}

function workOf(lacking: Commits, { id, subject }: Commit): Work {
  return { commit: id, subject, differs: false, commits: newest(lacking, id), pull: undefined };
}

function newest(commits: Commits, tip: string): string[] {
  const found = new Set(commits.has(tip) ? [tip] : []);
  for (const id of found) {
    if (found.size >= LISTED_COMMITS) break;
    for (const parent of commits.get(id)?.parents ?? []) if (commits.has(parent)) found.add(parent);
  }
  return [...found].slice(0, LISTED_COMMITS);
}
