import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { tryLock } from '@steward/local-stack';
import { cacheFolder, onPath } from '@steward/process';
import { run } from './programs';
import { until } from './until';

const folderOf = (specs: string[]) =>
  join(cacheFolder('test-tools'), createHash('sha1').update(specs.join()).digest('hex').slice(0, 12));

/** A cached folder whose node_modules holds these packages. It appears only when complete. */
export async function npmFolder(...packages: string[]): Promise<string> {
  const folder = folderOf(packages);
  if (existsSync(folder)) return folder;
  await mkdir(dirname(folder), { recursive: true });
  const work = await mkdtemp(`${folder}-`);
  try {
    const flags = [
      '--ignore-scripts',
      '--include=optional',
      '--no-audit',
      '--no-fund',
      '--no-update-notifier',
    ];
    const { status, stderr } = await run('npm', ['install', '--prefix', work, ...flags, ...packages]);
    if (status !== 0) throw new Error(`cannot install ${packages.join(', ')}: ${stderr}`);
    await rename(work, folder).catch((error) => {
      if (!existsSync(folder)) throw error;
    });
  } finally {
    await rm(work, { recursive: true, force: true });
  }
  return folder;
}

/** The cached `bin` folder of these packages from conda-forge. */
export async function condaBin(...programs: string[]): Promise<string> {
  const folder = folderOf(programs);
  // Programs from conda-forge remember their folder, so a mark says that it is complete.
  const mark = join(folder, 'complete');
  if (existsSync(mark)) return join(folder, 'bin');
  if (onPath('micromamba').length === 0)
    throw new Error(`cannot install ${programs.join(', ')}: put micromamba on PATH.`);

  const unlock = await until(
    `no other test installs ${programs.join(', ')}`,
    () => tryLock(`${folder}.lock`),
    900_000,
  );
  try {
    if (!existsSync(mark)) {
      await rm(folder, { recursive: true, force: true });
      const flags = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
      const { status, stderr } = await run('micromamba', [
        'create',
        '--prefix',
        folder,
        ...flags,
        ...programs,
      ]);
      if (status !== 0) throw new Error(`cannot install ${programs.join(', ')}: ${stderr}`);
      await writeFile(mark, '');
    }
  } finally {
    unlock();
  }
  return join(folder, 'bin');
}
