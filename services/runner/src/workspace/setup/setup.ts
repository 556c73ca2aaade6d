import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CommandResult } from '@steward/process';
import { valuesOf, withAttribute } from '../checkout/attributes';
import { checkOut, listTree, writeCopiedFiles, type TreeEntry } from '../checkout/contents';
import { isInPlace, markUnchanged, readIndex, regularFiles } from '../checkout/index-file';
import { exactPattern, gitDirOf, homeOf, type Checkout } from '../checkout/repository';
import { changedSince, fileTool, removeWithin, splitNul, stampTime } from '../../host';
import { reliedOn, type LentCaches } from '../packages/caches';
import { noteConfigured } from '../worktree/filters';
import type { CachedSetup, SetupCache } from './cache';
import { applyAdditions, filtersIn, namesPath, watchGitFolder, writtenBySetup } from './git-folder';
import { copyInstalled, namesItsPath } from './installed';
import { setupKey, type SetupSettings } from './key';
import { showsReads, watchReads, wholeTree } from './reads';

export const SETUP_TIMEOUT_MS = 30 * 60_000;

// Logs, records and downloads that are not kept, which nothing reads once the packages are in the checkout.
const DISPOSABLE = [
  '.npm .config .local/state .composer .bundle .cache/composer .cache/node/corepack .yarnrc .installed/pkg/sumdb',
  '.cargo/registry .cargo/git .cargo/.global-cache .cache/virtualenv .cache/python-discovery .local/share/virtualenv',
].flatMap((paths) => paths.split(' '));

export interface SetupJob {
  /** Holds `tree`, the copied files and `installed`, and nothing else. */
  checkout: Checkout;
  tree: string;
  installed?: CachedSetup;
  settings: SetupSettings;
  /** Left out to run the command whatever is cached. */
  cache?: SetupCache;
  /** The package caches that its sandbox has. */
  caches?: LentCaches;
  /** A later run will have the same path, so files that name it are worth caching. */
  pathIsReused: boolean;
  signal: AbortSignal;
  run(command: string): Promise<CommandResult>;
}

/** `filters` are those of the tree that the setup configured. */
export type Setup =
  | { outcome: 'ready'; installed?: CachedSetup; ran?: CommandResult; filters?: string[] }
  | { outcome: 'failed'; installed?: undefined; ran: CommandResult; filters?: undefined };

/** Brings a checkout to where its setup has run, from the cache if it can. */
export async function setUp(job: SetupJob): Promise<Setup> {
  const { checkout, settings, cache, installed, signal } = job;
  if (settings.setup === '' && !installed) return { outcome: 'ready' };
  const tree = await listTree(checkout, job.tree);
  const key = setupKey(settings, tree);
  const find = () => cache?.find(key, tree, checkout.path, job.caches);

  const underWay = cache?.running.get(key);
  if (underWay && !find() && !signal.aborted) await Promise.race([underWay, once(signal, 'abort')]);
  const cached = find();
  if (cached) await applyAdditions(checkout, cached.git);
  if (cached && cached === installed) return { outcome: 'ready', installed };

  if (installed) {
    for (const root of installed.roots) await removeWithin(checkout.path, root);
    // The tree may now track what an earlier setup made.
    await checkOut(checkout, job.tree);
    await writeCopiedFiles(checkout, settings.files);
  }
  if (cached) {
    await copyInstalled(cached, checkout.path);
    await writeCopiedFiles(checkout, settings.files);
    return { outcome: 'ready', installed: cached };
  }
  if (settings.setup === '') return { outcome: 'ready' };

  const running = runAndCache(job, key, tree);
  const forget = () => cache?.running.delete(key);
  cache?.running.set(key, running.then(forget, forget));
  const result = await running;
  if (result.installed) cache?.uncacheable.delete(key);
  else if (result.outcome === 'ready') cache?.uncacheable.add(key);
  return result;
}

export function succeeded(result: CommandResult): boolean {
  return result.outcome === 'exited' && result.exitCode === 0;
}

/** One line on how a setup failed. */
export function setupFailure(result: CommandResult): string {
  return result.outcome === 'exited'
    ? `the setup command exited with status ${result.exitCode}`
    : `the setup command did not finish in ${SETUP_TIMEOUT_MS / 60_000}m`;
}

async function runAndCache(job: SetupJob, key: string, tree: Map<string, TreeEntry>): Promise<Setup> {
  const { checkout, settings, cache } = job;
  // Watching touches every file, which git must then read again and the next session write again.
  const mayBeCached = cache && !cache.uncacheable.has(key);
  const sourcesRead =
    mayBeCached && (await showsReads(checkout.privateDir))
      ? await watchReads(checkout.path, tree)
      : () => Promise.resolve(wholeTree(tree));
  const stamp = join(checkout.privateDir, 'setup-began');
  await stampTime(stamp);
  const { result: ran, additions, isAll } = await watchGitFolder(checkout, () => job.run(settings.setup));
  const read = await sourcesRead();
  await applyAdditions(checkout, additions, { hasConfig: true });
  const rules = `${checkout.rules ?? ''}\n${await writtenBySetup(checkout, 'info/attributes')}`;
  const filters = filtersIn(additions).filter((name) => valuesOf('filter', rules).includes(name));
  if (filters.length > 0) await keepSmudged(checkout, filters);

  // Edits to tracked files are undone: they would be tested or committed, and only when nothing is cached.
  await checkout.git(['update-index', '-q', '--refresh'], { accept: [1] });
  await checkOut(checkout, job.tree);
  await writeCopiedFiles(checkout, settings.files);
  if (!succeeded(ran)) return { outcome: 'failed', ran };
  // A filter's key and the files that it wrote are not for the cache.
  if (filters.length > 0) return { outcome: 'ready', ran, filters };
  if (!cache || !isAll || (await wroteInSubmodule(checkout, tree, stamp))) return { outcome: 'ready', ran };
  if (await installedInHome(checkout)) return { outcome: 'ready', ran };

  const copied = Object.keys(settings.files).map((path) => `--exclude=${exactPattern(path)}`);
  const { stdout } = await checkout.git(['ls-files', '-z', '--others', '--directory', ...copied]);
  const roots = splitNul(stdout).map((path) => path.replace(/\/$/, ''));
  // What it made lies outside, perhaps under the checkout's path, as Poetry's venvs do without a sandbox.
  if (roots.length === 0) return { outcome: 'ready', ran };
  const isBound =
    [checkout.path, gitDirOf(checkout)].some((path) => namesPath(additions, path)) ||
    (await namesItsPath(checkout.path, roots));
  const boundTo = isBound ? checkout.path : undefined;
  if (boundTo && !job.pathIsReused) return { outcome: 'ready', ran };
  const reliesOn = job.caches && (await reliedOn(job.caches));
  // The checkout is ready even if its files cannot be copied, and then the next one runs the setup too.
  const installed = await cache
    .store(
      { key, roots, read, git: additions, boundTo, reliesOn, refusedHosts: ran.refusedHosts },
      checkout.path,
    )
    .catch(() => undefined);
  return { outcome: 'ready', ran, installed };
}

/** Takes what these filters have made of their files, as `git-crypt unlock` does, for the checked-out content. */
async function keepSmudged(checkout: Checkout, filters: string[]): Promise<void> {
  const index = await readIndex(checkout);
  const filtered = await withAttribute(checkout, 'filter', regularFiles(index));
  const files = filtered.filter(({ value, path }) => filters.includes(value) && isInPlace(checkout, path));
  await markUnchanged(checkout, index, files);
  await noteConfigured(checkout, filters, files);
}

/** A sandbox's home lasts for one gate or session, so a copy of the checkout alone would lack these files. */
async function installedInHome(checkout: Checkout): Promise<boolean> {
  const home = homeOf(checkout);
  if (!existsSync(home)) return false;
  const skipped = DISPOSABLE.flatMap((path) => ['-path', `./${path}`, '-prune', '-o']);
  // The settings that the runner put there are dated 1970, and the caches are mounted only in the sandbox.
  const args = ['.', ...skipped, '-type', 'f', '-size', '+0', '-newermt', '1970-01-03', '-print', '-quit'];
  return fileTool('find', args, home).then(Boolean, () => true);
}

async function wroteInSubmodule({ path }: Checkout, tree: Map<string, TreeEntry>, stamp: string) {
  for (const [name, { type }] of tree) {
    if (type === 'commit' && (await changedSince(stamp, join(path, name))).length > 0) return true;
  }
  return false;
}
