import { attributesOf } from '../chain/attributes';
import { mergeTrees } from '../chain/merge-tree';
import { unsettledPaths } from '../chain/package-files';
import type { Mirror } from '../mirror/mirror';
import type { Tip } from '../mirror/refs';

/**
 * Where a change left the target, if it conflicts with that only in what the queue settles. Shown the merge, a
 * reviewer would have to resolve a lockfile itself, with nothing to check the result.
 */
export async function forkIfSettled(mirror: Mirror, tip: Tip, commit: string): Promise<string | undefined> {
  const { stdout } = await mirror.git(['merge-base', '--all', tip.commit, commit], { accept: [1] });
  const [fork, another] = stdout.split('\n');
  if (!fork || another || fork === tip.commit) return undefined;
  const attributes = await attributesOf(mirror, tip.tree);
  const merges = await mergeTrees(attributes, [`${tip.commit} ${commit}`]);
  const [left] = await unsettledPaths(mirror, attributes, merges);
  return merges[0]?.contents.length && left?.length === 0 ? fork : undefined;
}
