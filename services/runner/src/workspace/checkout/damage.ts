import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { findBrokenFiles, git, suggestsDamage } from '@steward/git';

/**
 * If a clone is damaged, removes its broken objects and all of its refs, so that the next fetch claims to
 * have nothing. Sound objects stay, since checkouts are borrowing them. Returns whether it was damaged.
 */
export async function clearIfDamaged(
  gitDir: string,
  { looseOnly }: { looseOnly: boolean },
): Promise<boolean> {
  const objects = join(gitDir, 'objects');
  const broken = await findBrokenFiles(objects, { looseOnly });
  const locks = await findLocks(gitDir);
  if (broken.length + locks.length === 0 && (looseOnly || (await isComplete(gitDir)))) return false;

  const files = broken.flatMap((name) =>
    name.startsWith('pack/')
      ? ['idx', 'pack', 'rev', 'bitmap'].map((ending) => name.replace(/\w+$/, ending))
      : name,
  );
  const paths = [...files.map((name) => `objects/${name}`), ...locks, 'refs', 'packed-refs', 'shallow'];
  for (const path of paths) await rm(join(gitDir, path), { recursive: true, force: true, maxRetries: 3 });
  return true;
}

/** A fetch that is under way may hold one. It then fails, and is run again. */
async function findLocks(gitDir: string): Promise<string[]> {
  const refs = await readdir(join(gitDir, 'refs'), { recursive: true });
  return [...(await readdir(gitDir)), ...refs.map((name) => `refs/${name}`)].filter((name) =>
    name.endsWith('.lock'),
  );
}

async function isComplete(gitDir: string): Promise<boolean> {
  const { exitCode, stderr } = await git(gitDir, ['rev-list', '--objects', '--quiet', '--all'], {
    isolated: true,
    accept: [128],
  });
  return exitCode === 0 && !suggestsDamage(stderr);
}
