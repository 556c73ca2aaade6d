import { createHash } from 'node:crypto';
import { lstat, mkdir, mkdtemp, readdir, readlink, rm, symlink } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { identify } from '@steward/process';

const PREFIX = '.steward-backup-';
const OWNER = /^\.steward-backup-(\w+)-(\d+)-(\w+)-\w{6}$/;
/** The only sign of life from a process that cannot be seen from here, such as another container's, is its writing. */
const SILENT_MS = 3600_000;

const short = (value: unknown) => createHash('sha256').update(String(value)).digest('hex').slice(0, 8);
const startOf = (pid: number) => short(identify(pid)?.startTime);
const machine = async () => short([hostname(), await readlink('/proc/self/ns/pid').catch(() => '')]);

/**
 * Lends a folder in `parent`, a volume that has room for the data, which the system's may not. It first removes
 * the folders that killed backups and restores left. A link in `dataDir` finds those that are in other parents.
 */
export async function withFolderIn<T>(
  parent: string,
  dataDir: string,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  await mkdir(parent, { recursive: true });
  for (const place of [parent, dataDir]) await removeAbandoned(place);
  const folder = await mkdtemp(
    join(parent, `${PREFIX}${await machine()}-${process.pid}-${startOf(process.pid)}-`),
  );
  const link = join(dataDir, basename(folder));
  // It fails where the folder is in `dataDir` itself, or that is only readable.
  await symlink(resolve(folder), link).catch(() => undefined);
  try {
    return await work(folder);
  } finally {
    await remove(folder);
    await remove(link).catch(() => undefined);
  }
}

const remove = (path: string) => rm(path, { recursive: true, force: true });

async function removeAbandoned(place: string): Promise<void> {
  for (const name of await readdir(place).catch(() => [])) {
    if (!OWNER.test(name) && !/^\.steward-backup-\w{6}$/.test(name)) continue;
    const entry = join(place, name);
    const folder = join(dirname(await readlink(entry).catch(() => entry)), name);
    try {
      if (await isInUse(folder)) continue;
      await remove(folder);
      await remove(entry);
    } catch {
      // It is another user's, or another backup is removing it too.
    }
  }
}

async function isInUse(folder: string): Promise<boolean> {
  const [, where, pid, start] = OWNER.exec(basename(folder)) ?? [];
  if (where === (await machine())) return startOf(Number(pid)) === start;
  const names = await readdir(folder, { recursive: true }).catch(() => undefined);
  if (!names) return false;
  for (const name of ['.', ...names])
    if ((await lstat(join(folder, name))).mtimeMs > Date.now() - SILENT_MS) return true;
  return false;
}
