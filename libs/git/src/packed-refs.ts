// A loose ref is a file, so where the file system ignores case, `a/X` is read as `a/x` and `Fix/b` is
// listed as `fix/b`. Refs that are named by others are therefore kept in `packed-refs` alone.

import { existsSync } from 'node:fs';
import { open, readFile, rename, rm, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { GitError, type GitResult } from './command';

/** Ref to id. Names are in Latin-1, which gives back every byte as it was. */
export type PackedRefs = Map<string, string>;

const LOCK_TRIES = 40;
const LOCK_RETRY_MS = 50;

/** `broken` says that some line could not be read. */
export async function readPackedRefs(gitDir: string): Promise<{ refs: PackedRefs; broken: boolean }> {
  const file = join(gitDir, 'packed-refs');
  const lines = (existsSync(file) ? await readFile(file, 'latin1') : '#\n').split('\n');
  // What follows the last newline was cut off, and its name may not be whole.
  let broken = lines.pop() !== '' || lines.length === 0;
  const refs: PackedRefs = new Map();
  for (const line of lines) {
    const [, id, ref] = /^([0-9a-f]{40}) (refs\/[!-\xff]+)$/.exec(line) ?? [];
    if (id && ref) refs.set(ref, id);
    else if (!/^(#( pack-refs with:.*)?|\^[0-9a-f]{40})$/.test(line)) broken = true;
  }
  return { refs, broken };
}

/** Edits `packed-refs` under git's own lock. Lines that cannot be read are dropped. */
export async function editPackedRefs(gitDir: string, edit: (refs: PackedRefs) => void): Promise<void> {
  const file = join(gitDir, 'packed-refs');
  const lock = await takeLock(`${file}.lock`);
  try {
    const { refs } = await readPackedRefs(gitDir);
    edit(refs);
    const lines = [...refs.keys()].sort().map((ref) => `${refs.get(ref) ?? ''} ${ref}\n`);
    await lock.writeFile(`# pack-refs with: sorted \n${lines.join('')}`, 'latin1');
    await lock.sync().finally(() => lock.close());
    await rename(`${file}.lock`, file);
  } catch (error) {
    await lock.close();
    await rm(`${file}.lock`, { force: true });
    throw error;
  }
}

async function takeLock(file: string): Promise<FileHandle> {
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    try {
      return await open(file, 'wx');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      await sleep(LOCK_RETRY_MS);
    }
  }
  throw new GitError('pack-refs', `Unable to create '${file}': File exists.`, 128);
}

export interface PackedFetch {
  url: string;
  /** From a prefix of the remote's refs to the prefix of their copies. */
  prefixes: Record<string, string>;
  /** `fetch` with its flags. */
  fetch: string[];
  run: (args: string[], input?: string) => Promise<GitResult>;
}

/** As `git fetch --prune`, but writes no loose ref. Returns whether any ref has changed. */
export async function fetchIntoPackedRefs(gitDir: string, { url, prefixes, fetch, run }: PackedFetch) {
  const kinds = Object.keys(prefixes).map((prefix) => `--${prefix.split('/')[1] ?? ''}`);
  const { bytes } = await run(['ls-remote', '--refs', ...kinds, url]);
  const wanted: PackedRefs = new Map();
  const listed = bytes.toString('latin1').matchAll(/^([0-9a-f]+)\t(refs\/\w+\/)(.+)$/gm);
  for (const [, id = '', prefix = '', name = ''] of listed)
    wanted.set(`${prefixes[prefix] ?? ''}${name}`, id);

  const { refs } = await readPackedRefs(gitDir);
  const isCopy = (ref: string) => Object.values(prefixes).some((prefix) => ref.startsWith(prefix));
  const gone = [...refs.keys()].filter((ref) => isCopy(ref) && !wanted.has(ref));
  const moved = [...wanted].filter(([ref, id]) => refs.get(ref) !== id);
  if (gone.length + moved.length === 0) return false;
  if (moved.length > 0) await run([...fetch, '--stdin', url], moved.map(([, id]) => `${id}\n`).join(''));
  await editPackedRefs(gitDir, (current) => {
    for (const ref of gone) current.delete(ref);
    for (const [ref, id] of moved) current.set(ref, id);
  });
  return true;
}
