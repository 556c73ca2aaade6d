import { mkdir, readdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** The folder of a mirror that holds its broken files. They are never deleted, since an expert may get more out of them. */
export const DAMAGED = 'damaged';
/** What the repair that is under way has set aside. It outlasts a repair that could not be finished. */
export const UNFINISHED = `${DAMAGED}/unfinished`;

export async function setAside(directory: string, name: string): Promise<void> {
  const to = join(directory, UNFINISHED, name);
  await mkdir(dirname(to), { recursive: true });
  await unlessGone(rename(join(directory, name), to), undefined);
}

/** The paths of the files below a folder, at any depth. */
export async function listFiles(directory: string, folder: string): Promise<string[]> {
  // Git removes empty folders at any time, which would fail a recursive `readdir` as a whole.
  const entries = await unlessGone(readdir(join(directory, folder), { withFileTypes: true }), []);
  const lists = entries.map(async (entry) =>
    entry.isDirectory() ? listFiles(directory, `${folder}/${entry.name}`) : [`${folder}/${entry.name}`],
  );
  return (await Promise.all(lists)).flat();
}

export async function unlessGone<T, F>(reading: Promise<T>, fallback: F): Promise<T | F> {
  try {
    return await reading;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return fallback;
    throw error;
  }
}
