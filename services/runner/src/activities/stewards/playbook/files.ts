import { constants } from 'node:fs';
import { lstat, mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { RunFile } from '@steward/api/internal/agent_registry/v1/run';
import { ifMissing, readPlainFile } from '../../../host';

const MOST_BYTES = 4 * 2 ** 20;
const MOST_ENTRIES = 1000;

export const TOO_LARGE = `$STEWARD_RUN_DIR holds more than ${MOST_BYTES / 2 ** 20} MiB or ${MOST_ENTRIES} files, and cannot be saved. Use $TMPDIR for large ones.`;

/** The plain files and folders in a run's folder, parents first. Undefined if they are too many or too large. No link is followed. */
export async function readRunFiles(root: string): Promise<RunFile[] | undefined> {
  const files: RunFile[] = [];
  const paths = [''];
  let bytes = 0;
  for (const path of paths) {
    const full = join(root, path);
    const stats = await lstat(full).catch(ifMissing(undefined));
    if (stats?.isDirectory())
      paths.push(...(await readdir(full)).slice(0, MOST_ENTRIES + 1).map((name) => join(path, name)));
    if (stats?.isFile()) bytes += stats.size;
    if (bytes > MOST_BYTES || paths.length > MOST_ENTRIES + 1) return undefined;
    const file = path && stats?.isFile() && (await readPlainFile(full));
    if (file && stats) files.push({ path, content: file.content, mode: stats.mode });
    else if (path && stats?.isDirectory()) files.push({ path, content: Buffer.alloc(0), mode: stats.mode });
  }
  return files;
}

export async function writeRunFiles(root: string, files: RunFile[]): Promise<void> {
  await mkdir(root, { recursive: true });
  for (const { path, content, mode } of files)
    await (mode & constants.S_IFDIR
      ? mkdir(join(root, path))
      : writeFile(join(root, path), content, { mode: mode & 0o777 }));
}
