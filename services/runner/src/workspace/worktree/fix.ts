import { join } from 'node:path';
import { RUNNER } from '@steward/git';
import { splitNul } from '../../host';
import type { Capture } from './capture';
import { merge } from './commits';
import type { Worktree } from './layout';
import type { Start } from './start';

const MARKER = '(<{7} HEAD|>{7} [0-9a-f]{40})';

/** Why what a fix task's worker did is no fix, if it is none. `submitted` is the commit that failed. */
export async function whyNoFix(
  worktree: Worktree,
  start: Start,
  state: Capture,
  fix: { target: string; submitted: string; isReworded?: boolean; changeOptional?: boolean },
): Promise<string | undefined> {
  const { target, submitted, isReworded, changeOptional } = fix;
  // Not `start`, which may hold a fix that an interrupted session made.
  const unfixed = await merge(worktree, submitted, target);
  const conflicts = [...unfixed.conflicts, ...start.conflicts];
  if (await leftMarkers(worktree, conflicts, target, state.tree)) return 'The worker left conflict markers.';
  const unresolved = await leftUnresolved(worktree, start, state);
  if (unresolved && state.tree !== unfixed.tree)
    return `The worker left the conflict in ${unresolved} unresolved.`;
  // Committing settles a conflict that has no markers, such as one over a deleted file.
  if (conflicts.length > 0 && state.head !== submitted) return undefined;
  if (state.tree !== unfixed.tree || isReworded) return undefined;
  if (changeOptional && conflicts.length === 0) return undefined;
  const [before, after] = await Promise.all(
    [submitted, state.head].map((tip) => written(worktree, target, tip)),
  );
  return before === after ? 'The worker changed nothing.' : undefined;
}

/** The authors and messages of a change's commits, which a gate may check. */
async function written(worktree: Worktree, target: string, tip: string): Promise<string> {
  const log = await worktree.ask(['log', '-z', '--format=%ce%n%an <%ae>%n%B', tip, `^${target}`]);
  return log
    .split('\0')
    .filter((entry) => !entry.startsWith(`${RUNNER.email}\n`))
    .map((entry) => entry.slice(entry.indexOf('\n')))
    .join('');
}

/**
 * A file that both sides changed, and that the agent has neither edited nor staged. If it could not be
 * merged as text it has no markers, and committing it would drop the target's side unseen.
 */
export async function leftUnresolved(worktree: Worktree, start: Start, { tree }: Capture) {
  if (start.conflicts.length === 0) return undefined;
  const env = { GIT_INDEX_FILE: join(worktree.gitDir, 'index') };
  const [unmerged, edited] = await Promise.all([
    worktree.git(['ls-files', '-z', '--unmerged'], { env, accept: [128] }),
    worktree.git(['diff-tree', '-r', '-z', '--name-only', start.tree, tree]),
  ]);
  const hasSide = (path: string, stage: number) => unmerged.stdout.includes(` ${stage}\t${path}\0`);
  return start.conflicts.find(
    (path) => hasSide(path, 2) && hasSide(path, 3) && !splitNul(edited.stdout).includes(path),
  );
}

/** Whether `tree` adds conflict markers to any of these files of the target. */
export async function leftMarkers(
  worktree: Worktree,
  files: string[],
  target: string,
  tree: string,
): Promise<boolean> {
  if (files.length === 0) return false;
  const diff = ['diff-tree', '-r', '-U0', `-G^${MARKER}`, target, tree, '--', ...files];
  const { stdout } = await worktree.git(['--literal-pathspecs', ...diff]);
  return new RegExp(`^\\+${MARKER}`, 'm').test(stdout);
}
