import { existsSync, lstatSync, realpathSync, statSync, type Stats } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { attempt, walk, workingTreeOf } from '@steward/folder';
import { git } from '@steward/git';
import { CleanupError } from '../report';

export const LEDGER = '.steward/backlog.md';

export interface Location {
  root: string;
  /** The folder that was asked for, from `root`. */
  inside: string;
  isRepository: boolean;
}

export interface Listing {
  /** Each file with a stamp that changes when it does. */
  stamps: Map<string, string>;
  links: string[];
  isSparse: boolean;
}

/** The top of the repository. Without one, the nearest folder with a ledger, or else with a package.json. */
export async function findLocation(directory: string): Promise<Location> {
  const stats = attempt(() => statSync(directory));
  if (!stats?.isDirectory())
    throw new CleanupError(
      `${directory} ${stats ? 'is a file. Name a folder, or use --changed' : 'is no folder that can be read'}.`,
    );
  const start = realpathSync(directory);
  const top = workingTreeOf(start);
  const isRepository = top !== undefined && (top === start || !(await isIgnored(start)));
  const limit = top && !isRepository ? top : undefined;
  const root = isRepository
    ? top
    : (nearest(start, LEDGER, limit) ?? nearest(start, 'package.json', limit) ?? start);
  return { root, inside: relative(root, start), isRepository };
}

function nearest(folder: string, name: string, limit?: string): string | undefined {
  if (folder === limit) return undefined;
  if (existsSync(join(folder, name))) return folder;
  return dirname(folder) === folder ? undefined : nearest(dirname(folder), name, limit);
}

async function isIgnored(folder: string): Promise<boolean> {
  return (await git(folder, ['check-ignore', '--quiet', '.'], { accept: [1] })).exitCode === 0;
}

export const stampOf = ({ size, mtimeMs, ctimeMs }: Stats): string => `${size}/${mtimeMs}/${ctimeMs}`;

/** What git tracks or would track, so that a file which an agent has just made counts. */
export async function listFiles({ root, isRepository }: Location): Promise<Listing> {
  const flags = ['-t', '-z', '--cached', '--others', '--exclude-standard'];
  const tagged = isRepository
    ? (await git(root, ['ls-files', ...flags])).stdout.split('\0').slice(0, -1)
    : walk(root).map((path) => `? ${path}`);
  const listing: Listing = { stamps: new Map(), links: [], isSparse: false };
  for (const entry of tagged) {
    const path = entry.slice(2);
    if (path === LEDGER || /(^|\/)node_modules\//.test(path)) continue;
    const stats = attempt(() => lstatSync(`${root}/${path}`, { throwIfNoEntry: false }));
    if (stats?.isFile()) listing.stamps.set(path, stampOf(stats));
    else if (stats?.isSymbolicLink()) listing.links.push(path);
    else if (!stats && entry.startsWith('S')) listing.isSparse = true;
  }
  return listing;
}
