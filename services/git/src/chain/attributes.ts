import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { present } from '@steward/api';
import type { GitOptions, GitResult } from '@steward/git';
import { LRUCache } from 'lru-cache';
import type { Mirror } from '../mirror/mirror';
import { readBlobs } from './blobs';
import type { Edit } from './diffs';

/** The `.gitattributes` files of one tree. Paths have one character for each byte, as an `Edit`'s do. */
export interface Attributes {
  /** The filters that they name. */
  filters: string[];
  /** Runs a command in the mirror that follows them. A merge driver that is not git's own gives a conflict. */
  git(args: string[], options?: GitOptions): Promise<GitResult>;
  /** The filter of each of these paths that has one. */
  filtersOf(paths: string[]): Promise<Map<string, string>>;
}

const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
const BUILT_IN_DRIVERS = ['text', 'binary', 'union'];
const known = new WeakMap<Mirror, LRUCache<string, Attributes>>();

function cacheOf(mirror: Mirror): LRUCache<string, Attributes> {
  let cache = known.get(mirror);
  if (!cache) known.set(mirror, (cache = new LRUCache({ max: 20_000 })));
  return cache;
}

export const isAttributesFile = ({ path }: Edit) => /(^|\/)\.gitattributes$/.test(path);

/** Notes that a tree has the files of another, which spares looking for them. */
export function inheritAttributes(mirror: Mirror, tree: string, attributes: Attributes): void {
  cacheOf(mirror).set(tree, attributes);
}

export async function attributesOf(mirror: Mirror, tree: string): Promise<Attributes> {
  const cache = cacheOf(mirror);
  const cached = cache.get(tree);
  if (cached) return cached;
  const { bytes } = await mirror.git([
    'diff-tree',
    '-r',
    '-z',
    '--raw',
    EMPTY_TREE,
    tree,
    '--',
    ':(glob)**/.gitattributes',
  ]);
  // Many trees have the same files, and the listing says which.
  const listing = `:${bytes.toString('latin1')}`;
  const attributes = cache.get(listing) ?? attributesFrom(mirror, await readFiles(mirror, listing));
  cache.set(listing, attributes).set(tree, attributes);
  return attributes;
}

async function readFiles(mirror: Mirror, listing: string): Promise<Map<string, Buffer>> {
  // Git follows no link to attributes. A tree may hold a path that no checkout would take.
  const files = [...listing.matchAll(/:000000 100\d{3} 0+ (\w+) A\0([^\0]+)\0/g)].filter(
    ([, , path = '']) => !path.split('/').includes('..'),
  );
  const blobs = await readBlobs(
    mirror,
    files.map(([, id = '']) => id),
  );
  return new Map(files.map(([, , path = ''], index) => [path, present(blobs[index])]));
}

function attributesFrom(mirror: Mirror, files: Map<string, Buffer>): Attributes {
  const text = [...files.values()].join('\n');
  const valuesOf = (pattern: RegExp) => [
    ...new Set([...text.matchAll(pattern)].map(([, name = '']) => name)),
  ];
  const filters = valuesOf(/\sfilter=(\S+)/g);
  // Git would merge as text wherever a driver is not configured.
  const drivers = valuesOf(/\smerge=(\S+)/g).filter((name) => !BUILT_IN_DRIVERS.includes(name));
  const config = Object.fromEntries(drivers.map((name) => [`merge.${name}.driver`, 'false']));
  const looked = new LRUCache<string, string>({ max: 100_000 });

  /** Git 2.39 reads attributes only from a working tree, so it is given one that holds nothing else. */
  async function git(args: string[], options: GitOptions = {}): Promise<GitResult> {
    if (files.size === 0) return mirror.git(args, options);
    await mkdir(mirror.scratch, { recursive: true, mode: 0o700 });
    const folder = await mkdtemp(join(mirror.scratch, 'attributes-'));
    const inFolder = (path: string) =>
      Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(path, 'latin1')]);
    try {
      for (const [path, content] of files) {
        await mkdir(inFolder(dirname(path)), { recursive: true });
        await writeFile(inFolder(path), content);
      }
      return await mirror.git(['-C', folder, ...args], {
        ...options,
        config: { ...config, ...options.config },
        env: { GIT_DIR: mirror.directory, GIT_WORK_TREE: folder },
      });
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  async function filtersOf(paths: string[]): Promise<Map<string, string>> {
    if (filters.length === 0) return new Map();
    const found = new Map(paths.map((path) => [path, looked.get(path)]));
    const unknown = [...found].flatMap(([path, filter]) => (filter === undefined ? `${path}\0` : []));
    if (unknown.length > 0) {
      const input = Buffer.from(unknown.join(''), 'latin1');
      const { bytes } = await git(['check-attr', '-z', '--stdin', 'filter'], { input });
      for (const [, path = '', filter = ''] of bytes
        .toString('latin1')
        .matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g)) {
        found.set(path, filter);
        looked.set(path, filter);
      }
    }
    const named = [...found].filter(
      ([, filter = '']) => !['', 'unspecified', 'unset', 'set'].includes(filter),
    );
    return new Map(named.map(([path, filter]) => [path, present(filter)]));
  }

  return { filters, git, filtersOf };
}
