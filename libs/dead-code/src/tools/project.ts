import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { ancestorsOf } from '@steward/folder';
import { decode } from '@steward/text';
import type { Project } from './tool';

export const isVendored = (path: string): boolean =>
  /(?:^|\/)(?:node_modules|vendor|testdata|\.?venv|site-packages)\//.test(path);

export function ownFiles({ files }: Project, pattern: RegExp): string[] {
  return files.filter((path) => pattern.test(basename(path)) && !isVendored(path));
}

/** The plan of a tool that is not installed, which matters only if the project has such files. */
export function absentFor(project: Project, pattern: RegExp): [] | { absent: string } {
  return ownFiles(project, pattern).length > 0 ? { absent: 'it is not on PATH' } : [];
}

/** The folders of the manifests that have no other above them. The root is '.'. */
export function topFolders(manifests: string[]): string[] {
  const folders = manifests.map((path) => dirname(path));
  if (folders.includes('.')) return ['.'];
  return folders.filter((folder) => !folders.some((other) => folder.startsWith(`${other}/`)));
}

/** The folder of the nearest of these manifests above a file. */
export function ownerOf(path: string, manifests: string[]): string | undefined {
  const folders = manifests.map((it) => dirname(it));
  return ancestorsOf(path)
    .map((it) => it || '.')
    .find((it) => folders.includes(it));
}

/** Empty for a file that is listed but cannot be read, such as one deleted and not yet committed. */
export function read({ root }: Project, path: string): string {
  try {
    return decode(readFileSync(resolve(root, path)));
  } catch {
    return '';
  }
}
