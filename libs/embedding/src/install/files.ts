import { createHash } from 'node:crypto';
import { createReadStream, rmSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const SCRATCH = '.partial-';
const ABANDONED_MS = 6 * 3600_000;

/** Undefined if the file is missing. */
export async function checksumOf(path: string, algorithm = 'sha256', encoding: 'hex' | 'base64' = 'hex') {
  const hash = createHash(algorithm);
  try {
    for await (const piece of createReadStream(path, { highWaterMark: 2 ** 18 }))
      hash.update(piece as Buffer);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
  return hash.digest(encoding);
}

/**
 * Lends a folder inside `folder` that no other process uses. A file is made whole there and then moved into
 * place, so two installs at once need no lock, and a reader never sees half a file.
 */
export async function withScratch(folder: string, work: (scratch: string) => Promise<void>): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const name of await readdir(folder)) {
    const left = name.startsWith(SCRATCH) && (await stat(join(folder, name)).catch(() => undefined));
    if (left && Date.now() - left.mtimeMs > ABANDONED_MS)
      await rm(join(folder, name), { recursive: true, force: true });
  }
  const scratch = await mkdtemp(join(folder, SCRATCH));
  const clear = () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  process.once('exit', clear);
  try {
    await work(scratch);
  } finally {
    process.off('exit', clear);
    clear();
  }
}

export async function moveInto(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await rename(from, to);
}

/** The size of each file under a folder, by its path from there. */
export async function filesIn(folder: string): Promise<Map<string, number>> {
  const sizes = new Map<string, number>();
  for (const path of await readdir(folder, { recursive: true })) {
    const found = await stat(join(folder, path));
    if (found.isFile()) sizes.set(path, found.size);
  }
  return sizes;
}
