import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { decode } from '@steward/text';
import type { Project } from './tool';

const NOT_OURS = /(?:^|\/)(?:node_modules|vendor|testdata|\.?venv|site-packages)\//;

export function ownFiles({ files }: Project, pattern: RegExp): string[] {
  return files.filter((path) => pattern.test(basename(path)) && !NOT_OURS.test(path));
}

/** The folders of the manifests that have no other above them. The root is '.'. */
export function topFolders(manifests: string[]): string[] {
  const folders = manifests.map((path) => dirname(path));
  if (folders.includes('.')) return ['.'];
  return folders.filter((folder) => !folders.some((other) => folder.startsWith(`${other}/`)));
}

/** Empty for a file that is listed but cannot be read, such as one deleted and not yet committed. */
export function read({ root }: Project, path: string): string {
  try {
    return decode(readFileSync(resolve(root, path)));
  } catch {
    return '';
  }
}
