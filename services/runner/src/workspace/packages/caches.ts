import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { readlink, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { runTool } from '@steward/process';
import { clearPlace, fileTool, isHeld, listFolder, removeTree, type Slot } from '../../host';
import type { Cache } from './tools';

// A store's caches are in `<generation>/shared` and `<generation>/<lane>`. A lane has the exclusive caches of one
// run at a time. Caches are dropped by starting a new generation, so no run ever loses files that it is using.

export interface LentCaches {
  shared: string;
  lane: string;
}

export interface CacheLimits {
  unusedMs: number;
  bytes: number;
}

/** Names the generation that new runs get. It is written at each use. */
const CURRENT = 'current';
const holders = new Map<string, Slot>();

/** Lends the package caches that are kept in `folder`, until the slot is released. */
export function lendCaches(folder: string, slot: Slot): LentCaches {
  const generation = currentIn(folder) ?? randomUUID().slice(0, 8);
  mkdirSync(join(folder, generation), { recursive: true });
  writeFileSync(join(folder, CURRENT), generation);
  for (let number = 0; ; number++) {
    const lane = join(folder, generation, String(number));
    const holder = holders.get(lane);
    if (holder && isHeld(holder)) continue;
    holders.set(lane, slot);
    return { shared: join(folder, generation, 'shared'), lane };
  }
}

/** Makes a cache, and returns where it is and the folder that a sandbox must have for it. */
export function placeOf({ shared, lane }: LentCaches, { at, isFile, isExclusive, seed }: Cache) {
  const name = at.replace(/^\./, '').replaceAll('/', '-');
  // The runner writes into one with a seed, so no command that is running may be able to swap it for a link.
  const isPinned = seed !== undefined && !isExclusive;
  const mounted = isPinned ? `${shared}-${name}` : isExclusive ? lane : shared;
  const path = isPinned ? mounted : join(mounted, name);
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (found && !isFile && !found.isDirectory()) rmSync(path, { force: true });
  if (!found?.isDirectory()) mkdirSync(isFile ? mounted : path, { recursive: true });
  return { mounted, path };
}

/** Gives a cache a link to each of the user's downloads, in place of whatever a run has left under that name. */
export async function seedCache(
  place: string,
  seed: { from: string; shownAt: string },
  depth: number,
  path = '',
): Promise<void> {
  for (const name of await listFolder(join(seed.from, path)).catch(() => [])) {
    // The tool's locks and records have to be writable.
    if (/^[._]|\.(lck|lock|part)$/.test(name)) continue;
    const [target, link] = [join(seed.shownAt, path, name), join(place, path, name)];
    if (depth > 1) await seedCache(place, seed, depth - 1, join(path, name));
    else if ((await readlink(link).catch(() => undefined)) !== target) {
      await clearPlace(place, join(path, name));
      await symlink(target, link).catch((error: unknown) => {
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      });
    }
  }
}

/** The folder in which a setup that has just run may have left what later commands need. */
export async function reliedOn({ shared, lane }: LentCaches): Promise<string> {
  const isUsed = await fileTool('find', [lane, '-type', 'f', '-print', '-quit']).then(Boolean, () => true);
  return isUsed ? lane : shared;
}

/** Drops the caches in `folder` if they are beyond a limit, and removes dropped ones that no run has any more. */
export async function trimCaches(folder: string, { unusedMs, bytes }: CacheLimits): Promise<void> {
  const current = currentIn(folder);
  if (current) {
    const isOld = () => Date.now() - statSync(join(folder, CURRENT)).mtimeMs > unusedMs;
    if (isOld() || (await sizeOf(join(folder, current))) > bytes)
      rmSync(join(folder, CURRENT), { force: true });
  }
  for (const name of await listFolder(folder)) {
    if (name === CURRENT || name === currentIn(folder)) continue;
    const lanes = [...holders].filter(([lane]) => lane.startsWith(join(folder, name, '/')));
    if (lanes.some(([, slot]) => isHeld(slot))) continue;
    for (const [lane] of lanes) holders.delete(lane);
    await removeTree(join(folder, name));
  }
}

function currentIn(folder: string): string | undefined {
  const file = join(folder, CURRENT);
  const generation = existsSync(file) ? readFileSync(file, 'utf8') : '';
  return generation && existsSync(join(folder, generation)) ? generation : undefined;
}

async function sizeOf(folder: string): Promise<number> {
  // It fails when a file goes while it counts, and gives the total all the same.
  const { stdout } = await runTool('du', ['-sk', folder], { env: { PATH: process.env.PATH } });
  return parseInt(stdout.toString()) * 1024;
}
