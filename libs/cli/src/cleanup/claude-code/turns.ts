import { listFiles, type Location } from '@steward/dead-code';
import { openCache } from '@steward/folder';
import { git } from '@steward/git';
import { cacheFolder } from '@steward/process';

interface Moment {
  head?: string;
  stamps: [string, string][];
  /** A turn began here, and has not been scanned. */
  isOpen: boolean;
}

/** Tells what a turn changed by the files themselves, so an edit by a shell command counts as any other does. */
export function turnsOf(sessionId: string, location: Location) {
  const cache = openCache<Moment>(cacheFolder('cleanup-sessions'), `${sessionId}/${location.root}`);
  const ask = async (...args: string[]) =>
    location.isRepository ? (await git(location.root, args, { accept: [1] })).stdout : '';

  async function mark(isOpen = false) {
    const [listing, head] = await Promise.all([
      listFiles(location),
      ask('rev-parse', '--quiet', '--verify', 'HEAD'),
    ]);
    // A change of owner or mode, which moves the last part of a stamp, is no edit.
    const now = new Map(
      [...listing.stamps].flatMap(([path, stamp]) =>
        path.startsWith('.steward/') ? [] : [[path, stamp.replace(/\/[^/]*$/, '')]],
      ),
    );
    cache.entries.set('last', { head: head.trim() || undefined, stamps: [...now], isOpen });
    cache.save();
    return { now, listing };
  }

  /** What has changed since the last mark. With none, as when the plugin came late, all that is not committed. */
  async function changes() {
    const last = cache.entries.get('last');
    const { now, listing } = await mark();
    const before = new Map(last?.stamps);
    const files = last
      ? [...new Set([...now.keys(), ...before.keys()])].filter((path) => now.get(path) !== before.get(path))
      : (await ask('status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'))
          .split('\0')
          .map((entry) => entry.slice(3));
    return {
      files: files.filter((path) => path !== '' && !path.startsWith('.steward/')),
      base: last?.head ?? 'HEAD',
      listing,
    };
  }

  // A session also starts after a compaction, in the middle of a turn.
  const markOnce = () => (cache.entries.has('last') ? undefined : mark());

  // An interrupted turn has no end, so its changes count with the next one's.
  const begin = () => (cache.entries.get('last')?.isOpen ? undefined : mark(true));

  return { begin, markOnce, changes };
}
