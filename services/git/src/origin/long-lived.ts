import picomatch from 'picomatch';
import type { Mirror } from '../mirror/mirror';
import type { BranchAt } from '../work/branches';

export function matchesAny(globs: string[], branch: string): boolean {
  return globs.some(
    (glob) => glob === branch || picomatch.isMatch(branch, glob, { dot: true, nonegate: true }),
  );
}

const LOOK_BACK = 1000;
// As GitHub, Gitea, Bitbucket and GitLab word the commit by which they merge.
const mergedByForge = /^Merge pull request |^Merged in .*\(pull request #\d+\)|^See merge request \S*!\d+/m;

/**
 * The branches whose own commits show that they are more than one piece of work: a release was tagged there,
 * or pull requests were merged into them. `targets` are the tips of the branches that work lands on.
 */
export async function findLongLived(
  mirror: Mirror,
  branches: BranchAt[],
  targets: string[],
): Promise<string[]> {
  if (branches.length === 0) return [];
  // Both sides are listed, since git 2.39's --exclude-first-parent-only sometimes follows a second parent.
  const { stdout } = await mirror.git(
    [
      ...['log', '-z', '--first-parent', `--max-count=${LOOK_BACK + 2 * branches.length}`],
      ...['--decorate-refs=refs/tags/', '--format=%H%n%P%n%D%n%B', '--ignore-missing', '--stdin'],
    ],
    { input: [...branches.map(({ commit }) => commit), ...targets].join('\n') },
  );
  const parentOf = new Map<string, string | undefined>();
  const evidence = new Set<string>();
  for (const record of stdout.split('\0')) {
    const [id = '', parents = '', tags, ...message] = record.split('\n');
    const [parent, merged] = parents.split(' ');
    parentOf.set(id, parent);
    if (Boolean(tags) || (merged !== undefined && mergedByForge.test(message.join('\n')))) evidence.add(id);
  }
  function lineOf(tip: string): string[] {
    const line: string[] = [];
    for (let id: string | undefined = tip; id; id = parentOf.get(id)) line.push(id);
    return line;
  }
  for (const id of targets.flatMap(lineOf)) evidence.delete(id);
  if (evidence.size === 0) return [];
  return branches
    .filter(({ commit }) => lineOf(commit).some((id) => evidence.has(id)))
    .map(({ name }) => name);
}
