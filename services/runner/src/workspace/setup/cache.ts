import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, utimesSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { TreeEntry } from '../checkout/contents';
import { copyTree, removeTree } from '../../host';
import type { LentCaches } from '../packages/caches';
import type { GitAdditions } from './git-folder';
import { isUnchanged } from './reads';

/** What one run of a setup left in its checkout. */
export interface Installation {
  key: string;
  /** The topmost files and folders that it made. */
  roots: string[];
  /** The ids of the sources that it read, by path. */
  read: Record<string, string>;
  git: GitAdditions;
  /** Set if its files name the checkout's path, and so work only there. */
  boundTo?: string;
  /** The folder of package caches in which it may have left more, such as a browser. */
  reliesOn?: string;
  refusedHosts?: string[];
}

export interface CachedSetup extends Installation {
  /** A copy of the roots, which no command ever runs in. */
  files: string;
}

export interface SetupCache {
  find(
    key: string,
    tree: Map<string, TreeEntry>,
    checkoutPath: string,
    caches?: LentCaches,
  ): CachedSetup | undefined;
  store(installation: Installation, checkoutPath: string): Promise<CachedSetup>;
  /** The setups that are running now, by key. They never reject. */
  running: Map<string, Promise<unknown>>;
  /** The keys of the setups whose last run passed and could not be cached. */
  uncacheable: Set<string>;
}

const KEPT = 8;
const RECORD = 'installation.json';

export function openSetupCache(folder: string): SetupCache {
  mkdirSync(folder, { recursive: true });
  const entries = new Map<string, CachedSetup>();
  const byAge = readdirSync(folder)
    .map((name) => join(folder, name))
    .sort((a, b) => statSync(a).mtimeMs - statSync(b).mtimeMs);
  for (const entry of byAge) {
    const installation = readRecord(entry);
    if (installation) entries.set(entry, { ...installation, files: join(entry, 'files') });
    else discard(entry);
  }

  function discard(entry: string): void {
    entries.delete(entry);
    // Renamed first, so that whoever is copying from it can tell that the copy may be incomplete.
    const gone = join(folder, `${randomUUID()}.gone`);
    renameSync(entry, gone);
    void removeTree(gone).catch(() => undefined);
  }

  return {
    running: new Map(),
    uncacheable: new Set(),

    find(key, tree, checkoutPath, caches) {
      for (const [entry, cached] of entries) {
        const fits =
          cached.key === key &&
          (cached.boundTo ?? checkoutPath) === checkoutPath &&
          [undefined, caches?.shared, caches?.lane].includes(cached.reliesOn) &&
          cached.roots.every((root) => !tree.has(root)) &&
          isUnchanged(cached.read, tree);
        if (!fits) continue;
        entries.delete(entry);
        if (!existsSync(cached.files)) continue;
        entries.set(entry, cached);
        utimesSync(entry, new Date(), new Date());
        return cached;
      }
      return undefined;
    },

    async store(installation, checkoutPath) {
      const entry = join(folder, randomUUID());
      const cached = { ...installation, files: join(entry, 'files') };
      try {
        await mkdir(cached.files, { recursive: true });
        for (const root of installation.roots) await copyTree(checkoutPath, cached.files, root);
        await writeFile(join(entry, RECORD), JSON.stringify(installation));
      } catch (error) {
        await removeTree(entry);
        throw error;
      }
      entries.set(entry, cached);
      [...entries.keys()].slice(0, -KEPT).forEach(discard);
      return cached;
    },
  };
}

function readRecord(entry: string): Installation | undefined {
  if (entry.endsWith('.gone')) return undefined;
  try {
    return JSON.parse(readFileSync(join(entry, RECORD), 'utf8')) as Installation;
  } catch {
    // The record is written last, so the runner died while it was making this entry.
    return undefined;
  }
}
