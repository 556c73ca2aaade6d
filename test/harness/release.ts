import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cacheFolder } from '@steward/process';
import { root, succeed } from './programs';

export const RELEASE = { version: '0.1.0', commit: '03aff48' };

/** The release's `dist`, built once from this repository's history with the packages of its own lockfile. */
export async function releaseDist(): Promise<string> {
  const folder = join(cacheFolder('releases'), RELEASE.commit);
  if (existsSync(folder)) return join(folder, 'dist');
  await mkdir(dirname(folder), { recursive: true });
  const cwd = await mkdtemp(`${folder}-`);
  try {
    await succeed('git', ['archive', '--output', join(cwd, 'source.tar'), RELEASE.commit], { cwd: root });
    await succeed('tar', ['-xf', 'source.tar'], { cwd });
    const flags = ['--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--no-update-notifier'];
    await succeed('npm', ['ci', ...flags], { cwd });
    await succeed(process.execPath, ['scripts/build.js'], { cwd });
    await rename(cwd, folder);
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
  return join(folder, 'dist');
}
