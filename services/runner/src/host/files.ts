import { constants } from 'node:fs';
import { lstat, mkdir, open, readdir, rm, rmdir, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { runTool } from '@steward/process';

/** On macOS it is the system's own by its path, since GNU's may come first on PATH and has other flags. */
export function copyCommand(platform: NodeJS.Platform): [program: string, ...flags: string[]] {
  return platform === 'darwin' ? ['/bin/cp', '-Rpc'] : ['cp', '-a', '--reflink=auto'];
}

/** Runs one of the system's file tools, which walk a large tree several times faster than Node. */
export async function fileTool(program: string, args: string[], cwd?: string): Promise<string> {
  const { exitCode, stdout, stderr } = await runTool(program, args, { cwd, env: { PATH: process.env.PATH } });
  if (exitCode !== 0)
    throw Object.assign(new Error(`${program} failed: ${stderr.toString().trim()}`), { code: exitCode });
  return stdout.toString();
}

/** Also removes folders that a command made read-only, as Go's module cache is. */
export async function removeTree(path: string): Promise<void> {
  try {
    // Node takes several trips through its thread pool for each entry. It is left what `rm` fails at, and says why.
    if (await resistsRmdir(path)) await fileTool('rm', ['-rf', '--', path]).catch(() => undefined);
    await rm(path, { recursive: true, force: true });
  } catch (error) {
    // chmod would follow a link.
    if (!(await lstat(path)).isDirectory()) throw error;
    await fileTool('chmod', ['-R', 'u+rwX', path]);
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Removes an empty folder, and says whether it is one that holds something. */
async function resistsRmdir(path: string): Promise<boolean> {
  return rmdir(path).then(
    () => false,
    (error: unknown) => (error as NodeJS.ErrnoException).code === 'ENOTEMPTY',
  );
}

/** Removes `path` under `root`, unless the way there is through a link, which may lead outside. */
export async function removeWithin(root: string, path: string): Promise<void> {
  let folder = root;
  for (const name of dirname(path).split('/')) {
    folder = join(folder, name);
    if (!(await lstat(folder).catch(ifMissing(undefined)))?.isDirectory()) return;
  }
  await removeTree(join(root, path));
}

/** Reads a file that a command can replace. Undefined if it is a link, a pipe or anything else but a file. */
export async function readPlainFile(
  path: string | Buffer,
): Promise<{ content: Buffer; mtime: Date } | undefined> {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;
  const file = await open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK).catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== 'ELOOP') throw error;
  });
  try {
    const stats = await file?.stat();
    return file && stats?.isFile() ? { content: await file.readFile(), mtime: stats.mtime } : undefined;
  } finally {
    await file?.close();
  }
}

/** Replaces `path` under `to` with a copy of it under `from`, sharing blocks where the file system can. */
export async function copyTree(from: string, to: string, path: string): Promise<void> {
  await clearPlace(to, path);
  const [program, ...flags] = copyCommand(process.platform);
  await fileTool(program, [...flags, join(from, path), join(to, path)]);
}

/** Makes room for `path` under `root`. A link on the way is replaced, since it may lead outside. */
export async function clearPlace(root: string, path: string): Promise<void> {
  let folder = root;
  for (const name of dirname(path).split('/')) {
    folder = join(folder, name);
    if ((await lstat(folder).catch(ifMissing(undefined)))?.isDirectory()) continue;
    await rm(folder, { force: true });
    await mkdir(folder, { recursive: true });
  }
  await removeTree(join(root, path));
}

export function listFolder(path: string): Promise<string[]> {
  return readdir(path).catch(ifMissing([]));
}

/** Notes the file system's own time in a file, for `changedSince`. */
export async function stampTime(stamp: string): Promise<void> {
  await writeFile(stamp, 'x');
  // Its clock ticks coarsely, and a change within this tick must count as later.
  const justBefore = ((await lstat(stamp)).mtimeMs - 1) / 1000;
  await utimes(stamp, justBefore, justBefore);
}

/** Whatever under `root` was written, moved or given other permissions, parents first. */
export async function changedSince(stamp: string, root: string): Promise<string[]> {
  const found = await fileTool('find', ['.', '-mindepth', '1', '-cnewer', stamp, '-print0'], root);
  return splitNul(found).map((path) => path.slice('./'.length));
}

export function splitNul(text: string): string[] {
  return text.split('\0').filter((part) => part !== '');
}

export function ifMissing<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return fallback;
    throw error;
  };
}
