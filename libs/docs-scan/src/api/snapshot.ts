import { relative } from 'node:path';
import { ancestorsOf, isWithin } from '@steward/folder';
import { decode } from '@steward/text';
import type { ModuleResolutionHost } from 'typescript';
import type { Context } from '../context';
import type { Folder } from '../folder/folder';
import { readBlobs } from '../history/exports';

/** The repository's code as it is now, or as it was at a commit. */
export interface Snapshot {
  root: string;
  files: Set<string>;
  read: (path: string) => string | undefined;
  /** How the compiler finds files, if not on disk. */
  host?: Required<Pick<ModuleResolutionHost, 'fileExists' | 'readFile' | 'directoryExists' | 'realpath'>>;
}

export const SOURCE = /\.([cm]?[jt]s|[jt]sx)$/;

/** No package's own code is in these. */
export const NOT_OURS =
  /(^|\/)(node_modules|(__)?fixtures?(__)?|examples?|playgrounds?|demos?|templates?|tests?|__tests__|vendor|third[-_]party|dist|build)\//;

const NOT_READ = /(^|\/)(node_modules|\.yarn|__tests__)\/|^(tests?|examples?)\/|\.(test|spec|min)\.\w+$/;

export function snapshotNow({ folder, tree }: Context): Snapshot {
  const isCode = (path: string) => /\.([cm]?[jt]s|[jt]sx|json|vue|svelte|astro)$/.test(path);
  const files = new Set(folder.files.filter((path) => isCode(path) && tree.at(path) === 'file'));
  return { root: folder.root, files, read: (path) => tree.read(path) };
}

/** Returns what reads a commit's tree. Commits share most of their files, and each is read once. */
export function snapshotReader(folder: Folder): (tree: Map<string, string>) => Promise<Snapshot> {
  const { root } = folder;
  const texts = new Map<string, string>();
  return async (tree) => {
    const wanted = [...tree].filter(
      ([path]) =>
        (SOURCE.test(path) || /(package|[jt]sconfig[^/]*)\.json$/.test(path)) && !NOT_READ.test(path),
    );
    const missing = wanted.flatMap(([, id]) => (texts.has(id) ? [] : id));
    for (const [id, bytes] of await readBlobs(folder, missing)) texts.set(id, decode(bytes));
    const files = new Set(wanted.map(([path]) => path));
    const folders = new Set([...files].flatMap(ancestorsOf));
    const read = (path: string) => (files.has(path) ? texts.get(tree.get(path) ?? '') : undefined);
    const host: Snapshot['host'] = {
      fileExists: (path) => files.has(relative(root, path)),
      directoryExists: (path) => folders.has(relative(root, path)),
      readFile: (path) => read(relative(root, path)),
      realpath: (path) => path,
    };
    return { root, files, read, host };
  };
}

// A remark is matched whole, so that its words are not. JSDoc can declare a type.
const WORD_OR_REMARK =
  /^[ \t]*(?:\/\/|\*(?!\S))(?!.*@(?:typedef|callback)).*|['"]\.\.?\/[\w$./-]*|([\w$]+)/gm;

/** All the words in the code of a folder. Tests, examples, comments and files' names may go on naming what is gone. */
export function wordsIn({ files, read }: Snapshot, folder: string): Set<string> {
  const words = new Set<string>();
  for (const path of files) {
    const inside = folder === '' ? path : path.slice(folder.length + 1);
    if (!isWithin(folder, path) || path.endsWith('.json') || NOT_READ.test(inside)) continue;
    for (const [, word] of read(path)?.matchAll(WORD_OR_REMARK) ?? []) if (word) words.add(word);
  }
  return words;
}
