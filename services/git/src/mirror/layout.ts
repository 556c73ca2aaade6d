// Where a mirror keeps what. Repairs read this too, and work without an open mirror.

/** The origin's branches as of the last fetch or landing. */
export const ORIGIN = 'refs/remotes/origin/';
/** What a clone sees: the task branches, and a copy of the origin's. */
export const HEADS = 'refs/heads/';
export const WORK = 'refs/steward/work/';
export const UNPUSHED = 'refs/steward/unpushed/';
export const KEPT = 'refs/steward/kept';
/** Regenerated lockfiles, each under a digest of the conflict that it settles. */
export const LOCKFILES = 'refs/steward/lockfiles';
export const KEEPER = 'Steward <steward@localhost>';

/** The task that a branch named `agent/{worker}/{id}-{slug}` belongs to. */
export function taskOf(branch: string): string | undefined {
  return /^agent\/[^/]+\/(t-[0-9a-z]+)(-[^/]*)?$/.exec(branch)?.[1];
}

/** What `git fast-import` needs to write one link of the line of kept commits. */
export function keepingOf(commits: string[], continues: boolean): string {
  return [
    `commit ${KEPT}`,
    `committer ${KEEPER} now`,
    'data 0',
    ...(continues ? [`from ${KEPT}^0`] : []),
    ...[...new Set(commits)].map((commit) => `merge ${commit}`),
    'done\n',
  ].join('\n');
}
