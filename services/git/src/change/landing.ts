import { present } from '@steward/api';
import type { Landed } from '@steward/api/internal/git/v1/change';
import { readCommits, type Commit } from '../chain/commits';
import type { Mirror } from '../mirror/mirror';

/** Only a rebase leaves more than one commit. */
const LONGEST_READ = 1000;

/** A commit that a person has squashed on a forge may hold several tasks, and names them all. */
const isOnlyOf = (commit: Commit, taskId: string) =>
  commit.taskId === taskId &&
  [...commit.message.matchAll(/^Steward-Task: (\S+)/gm)].every(([, id]) => id === taskId);

/**
 * The commits that a task put on its target's first-parent line, newest first. There are none if it added nothing,
 * and then its `commit` is that of whatever landed before it.
 */
export async function readLanding(
  mirror: Mirror,
  { taskId, commit, base, isWhole }: Landed,
): Promise<Commit[]> {
  const landing: Commit[] = [];
  for (let id: string | undefined = commit, line = new Map<string, Commit>(); id && id !== base;) {
    const count = landing.length === 0 ? 2 : LONGEST_READ;
    if (!line.has(id)) line = await readCommits(mirror, [id], ['--first-parent', `--max-count=${count}`]);
    const next: Commit = present(line.get(id));
    if (!isWhole && !isOnlyOf(next, taskId)) break;
    landing.push(next);
    [id] = next.parents;
  }
  return landing;
}
