import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { join, posix } from 'node:path';
import { decode } from '@steward/text';

const MOST_ENTRIES = 50_000;
const LARGEST_SOURCE = 512 * 1024;
const MOST_BYTES = 64 * 1024 * 1024;
const NOT_THE_PROJECTS = /(^|\/)(\.git|node_modules|\.?venv|__pycache__|\.tox|target\/(debug|release))$/;

/** A checkout as its gate left it. Paths are from its root, and none leads outside it, not even through a link. */
export interface Files {
  /** The spellings of its root's absolute path. */
  roots: string[];
  kind(path: string): 'file' | 'folder' | undefined;
  /** Where a path leads, through its links. */
  resolve(path: string): string | undefined;
  /** The start of a regular file. */
  read(path: string, mostBytes?: number): string | undefined;
  /** When the file was last written or moved, which no program can set. */
  changedAt(path: string): number | undefined;
  /** The files in a folder and beneath it, shallowest first, without installed packages. */
  list(folder?: string): string[];
}

/** Nothing may be running in the checkout, or a path could become a link after it has been checked. */
export function filesIn(root: string): Files {
  const real = realpathSync(root);
  const texts = new Map<string, string | undefined>();
  const listings = new Map<string, string[]>();
  let bytesLeft = MOST_BYTES;

  /** Undefined for whatever is missing, cannot be read or lies outside. */
  function at<T>(path: string, look: (absolute: string) => T): T | undefined {
    // Most paths that are tried do not exist, and an exception costs more than this.
    if (!existsSync(join(real, path))) return undefined;
    try {
      const absolute = realpathSync.native(join(real, path));
      return `${absolute}/`.startsWith(`${real}/`) ? look(absolute) : undefined;
    } catch {
      return undefined;
    }
  }

  function readStart(absolute: string, mostBytes: number): string | undefined {
    // Without O_NONBLOCK, a named pipe would hold the runner for ever.
    const file = openSync(absolute, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const stats = fstatSync(file);
      if (!stats.isFile()) return undefined;
      const bytes = Buffer.allocUnsafe(Math.min(stats.size, mostBytes, bytesLeft));
      bytesLeft -= bytes.length;
      return decode(bytes.subarray(0, readSync(file, bytes)));
    } finally {
      closeSync(file);
    }
  }

  function walk(start: string): string[] {
    const [found, folders] = [[] as string[], [start]];
    // A link is no folder to the walk, so only its start can lead outside.
    for (const folder of at(start, () => folders) ?? []) {
      for (const entry of entriesOf(join(real, folder))) {
        if (found.length + folders.length > MOST_ENTRIES) return found;
        const path = folder ? `${folder}/${entry.name}` : entry.name;
        if (!entry.isDirectory()) found.push(path);
        else if (!NOT_THE_PROJECTS.test(path)) folders.push(path);
      }
    }
    return found;
  }

  return {
    roots: [...new Set([real, root])],
    kind: (path) => at(path, (it) => (statSync(it).isDirectory() ? 'folder' : 'file')),
    resolve: (path) => at(path, (it) => it.slice(real.length + 1)),
    changedAt: (path) => at(path, (it) => statSync(it).ctimeMs),
    read(path, mostBytes) {
      if (mostBytes) return at(path, (it) => readStart(it, mostBytes));
      if (!texts.has(path))
        texts.set(
          path,
          at(path, (it) => readStart(it, LARGEST_SOURCE)),
        );
      return texts.get(path);
    },
    list(folder = '') {
      const found = listings.get(folder) ?? walk(folder);
      listings.set(folder, found);
      return found;
    },
  };
}

function entriesOf(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** As `posix.join`, with the root as the empty path. */
export function joinPath(...parts: string[]): string {
  return posix.join(...parts).replace(/^\.(\/|$)|\/$/, '');
}

export const folderOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf('/')));
export const nameOf = (path: string) => path.slice(path.lastIndexOf('/') + 1);

/** The folder itself first, and the root last. */
export function foldersUp(folder: string): string[] {
  return folder === '' ? [''] : [folder, ...foldersUp(folderOf(folder))];
}

/** The nearest folder above a file that has this manifest. */
export function packageOf(files: Files, file: string, manifest: string): string | undefined {
  return foldersUp(folderOf(file)).find((folder) => files.kind(joinPath(folder, manifest)));
}

export function readJson(files: Files, path: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(files.read(path) ?? '{}')) as Record<string, unknown>;
  } catch {
    return {};
  }
}
