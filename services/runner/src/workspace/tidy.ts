import { chmod, lstat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { changedSince, fileTool, removeTree } from '../host';
import { hasGitlinks, readIndex, trackedFolders } from './checkout/index-file';
import { exactPattern, homeOf, type Checkout } from './checkout/repository';
import type { CachedSetup } from './setup/cache';
import { mendInstalled } from './setup/installed';

export interface UsedCheckout extends Checkout {
  /** The setup whose files it holds. */
  installed?: CachedSetup;
}

/** With more than this to undo, a new checkout is about as cheap. */
const MOST_CHANGES = 2000;
const UNDECODABLE = '\uFFFD';

/** To be stamped before the commands run whose traces `tidy` is to remove. */
export function stampOf({ privateDir }: Checkout): string {
  return join(privateDir, 'commands-began');
}

/**
 * Removes whatever was written, moved or given other permissions since the stamp, and returns whether it could.
 * That goes by the files' change times, which no command can set, and by the runner's own index. The tracked files
 * among them come back with the next commit.
 */
export async function tidy(checkout: UsedCheckout): Promise<boolean> {
  const { path, privateDir, installed } = checkout;
  const index = await readIndex(checkout);
  // Git cleans nothing within a submodule.
  if (hasGitlinks(index)) return false;
  const { mode } = await lstat(privateDir);
  await chmod(path, mode);
  await Promise.all([join(path, '.git'), homeOf(checkout)].map(removeTree));
  const changed = await changedSince(stampOf(checkout), path);
  const tracked = changed.length > 0 ? trackedFolders(index) : new Set<string>();
  const roots = installed?.roots ?? [];
  const kept = new Set([...tracked, ...roots.flatMap(foldersAbove)]);
  // What lies deeper goes with its folder, or is among the installed files.
  const outermost = changed.filter((name) => kept.has(dirname(name)) && !roots.includes(name));
  if (outermost.length > MOST_CHANGES || outermost.some((name) => name.includes(UNDECODABLE))) return false;

  const folders = ['.'];
  for (const name of outermost) {
    const place = join(path, name);
    if (kept.has(name) && (await lstat(place)).isDirectory()) {
      await chmod(place, mode);
      folders.push(`./${name}`);
    } else await removeTree(place);
  }
  if (await haveOwnAttributes(checkout, folders)) return false;
  if (installed) await mendInstalled(installed, path, changed);
  // The copied files may be older than the stamp, and so is what a folder brings along when it is moved.
  await checkout.git(['clean', '-ffdxq', ...roots.map((root) => `--exclude=${exactPattern(root)}`)]);
  return true;
}

function foldersAbove(path: string): string[] {
  return path === '.' ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

/** Whether they have extended attributes or ACLs that a new folder would not. Of the usual tools, only tar reads those. */
async function haveOwnAttributes({ path, privateDir }: Checkout, folders: string[]): Promise<boolean> {
  if (process.platform !== 'linux') return false;
  async function read(root: string, names: string[]) {
    const flags = ['--xattrs', '--xattrs-include=*', '--no-recursion', '-cf', '-'];
    return (
      (await fileTool('tar', [...flags, ...names], root)).match(/SCHILY\.xattr\.(user|system)\..*/g) ?? []
    );
  }
  const found = await read(path, folders);
  const inherited = new Set(found.length > 0 ? await read(privateDir, ['.']) : []);
  return found.some((attribute) => !inherited.has(attribute));
}
