import type { File } from '@steward/api/internal/git/v1/tree';
import { LRUCache } from 'lru-cache';
import type { Mirror } from '../mirror/mirror';
import { resolve } from '../mirror/refs';

const MOST_FILES = 100;

export async function listFiles(mirror: Mirror, commit: string): Promise<string[]> {
  return records((await mirror.git(['ls-tree', '-r', '-z', '--name-only', commit])).stdout);
}

const versions = new LRUCache<string, string>({ max: 1000 });

export async function versionOf(mirror: Mirror, commit: string, folders: string[]): Promise<string> {
  const key = JSON.stringify([mirror.directory, mirror.guard.repairs(), commit, folders]);
  const known = versions.get(key);
  if (known !== undefined) return known;
  const trees = await resolve(
    mirror,
    folders.map((folder) => `${commit}:${folder}`),
  );
  const version = trees.map((tree) => tree ?? 'none').join();
  versions.set(key, version);
  return version;
}

export async function readFolders(
  mirror: Mirror,
  commit: string,
  folders: string[],
  maxBytes: number,
): Promise<{ files: File[]; others: string[] }> {
  const { stdout } = await mirror.git([
    'ls-tree',
    '-z',
    '--long',
    commit,
    '--',
    ...folders.map((folder) => `${folder}/`),
  ]);
  const entries = records(stdout).map((record) => {
    const [, mode = '', object = '', size, path = ''] = /^(\d+) \w+ (\w+) +(\S+)\t(.+)$/s.exec(record) ?? [];
    return { isFile: mode.startsWith('100'), object, path, size: Number(size) };
  });
  const read = async (object: string) => (await mirror.git(['cat-file', 'blob', object])).bytes;
  const files = entries
    .filter(({ isFile }) => isFile)
    .slice(0, MOST_FILES)
    .map(async ({ object, path, size }) => ({
      path,
      size,
      content: size <= maxBytes ? await read(object) : undefined,
    }));
  return {
    files: await Promise.all(files),
    others: entries.flatMap(({ isFile, path }) => (isFile ? [] : [path])).slice(0, MOST_FILES),
  };
}

function records(output: string): string[] {
  return output.split('\0').slice(0, -1);
}
