import { NotFoundError, present, RefusedError, suggest } from '@steward/api';
import type { Work } from '@steward/api/internal/git/v1/mirror';
import { batchByKey } from '@steward/service';
import { readCommits, type Commit } from '../chain/commits';
import { readLineage } from '../chain/lineage';
import { findReverted } from '../chain/reverted';
import { tryAlone } from '../chain/trial';
import type { Mirror } from '../mirror/mirror';
import { keep } from '../mirror/keep';
import { resolve, WORK, type Tip } from '../mirror/refs';
import type { Origin } from '../origin/origin';

const LISTED_COMMITS = 1000;
const INSPECTED_AT_ONCE = 32;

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

interface Claim {
  taskId: string;
  fence: number;
  fallbackCommit?: string;
}

type Inspection = Claim & { mirror: Mirror; base: Tip };

const inspectTogether = batchByKey(
  (items: [Inspection, ...Inspection[]]) => inspectAll(items[0].mirror, items[0].base, items),
  { most: INSPECTED_AT_ONCE, weigh: () => 1 },
);

/** Finds and keeps a claim's work. Claims that end together share the git processes. */
export function inspectWork(mirror: Mirror, base: Tip, claim: Claim): Promise<Work | undefined> {
  // One claim's fault must not fail the others.
  return inspectTogether(`${mirror.directory} ${base.commit}`, { ...claim, mirror, base }).catch(
    async () => (await inspectAll(mirror, base, [claim]))[0],
  );
}

async function inspectAll(mirror: Mirror, base: Tip, claims: Claim[]): Promise<(Work | undefined)[]> {
  const revisions = claims.flatMap(({ taskId, fence, fallbackCommit }) => {
    const ref = `${WORK}${taskId}/${fence}`;
    return [`${ref}^{commit}`, `${fallbackCommit ?? ref}^{commit}`];
  });
  const found = await resolve(mirror, revisions);
  const chosen = claims.map((_, index) => found[2 * index] ?? found[2 * index + 1]);
  const commits = [...new Set(chosen.filter((id) => id !== undefined))];
  const [lacking, outcomes] = await Promise.all([
    readCommits(mirror, [...commits, `^${base.commit}`]),
    tryAlone(mirror, base, commits),
    keep(mirror, commits),
  ]);
  const works = (await readTips(mirror, lacking, commits)).map((tip, index) => ({
    ...workOf(lacking, tip),
    differs: outcomes[index] !== 'empty',
  }));
  return chosen.map((commit) => works.find((work) => work.commit === commit));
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
