import { forkOf, readLineage } from '../chain/lineage';
import type { Mirror } from '../mirror/mirror';

const config = { 'user.name': 'Steward', 'user.email': 'steward@localhost' };

/**
 * The commit against which only a change's own commits show: not those `beneath` it, nor those that `tip` has
 * as a squash. Undefined if that is where it left `tip`, or if it has none of its own.
 */
export async function findBase(
  mirror: Mirror,
  tip: string,
  commit: string,
  beneath: string[],
): Promise<string | undefined> {
  const lineage = await readLineage(mirror, tip, [commit]);
  for (const id of beneath) lineage.absorbed.add(id);
  const { bases } = forkOf(lineage, commit);
  if (bases.includes(commit) || !bases.some((id) => lineage.unmerged.has(id))) return undefined;

  // It has merged several. Any conflict markers stay in the base, so that their resolution shows as its work.
  let [base = commit] = bases;
  for (const other of bases.slice(1)) {
    const merge = ['merge-tree', '--write-tree', '--allow-unrelated-histories', base, other];
    const [tree = ''] = (await mirror.git(merge, { accept: [1] })).stdout.split('\n');
    const made = await mirror.git(['commit-tree', '--no-gpg-sign', '-p', base, '-p', other, tree], {
      input: 'The changes beneath\n',
      config,
    });
    base = made.stdout.trim();
  }
  return base;
}
