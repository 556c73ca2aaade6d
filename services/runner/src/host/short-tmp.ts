import { createHash } from 'node:crypto';
import { lstat, mkdtemp, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { listFolder, removeTree } from './files';

/** A socket's path has 104 bytes on macOS, and Chromium needs 46 of them inside TMPDIR. */
const LONGEST_BYTES = 56;
const SHORT = '/tmp';

const prefixOf = (tmp: string) => `steward-${createHash('sha256').update(tmp).digest('hex').slice(0, 8)}-`;

/** Makes a TMPDIR in the runner's `tmp`, or in /tmp if a socket's path would not fit there. */
export async function makeTmpdir(tmp: string, slot: number): Promise<string> {
  const usual = join(tmp, `${slot}-`);
  if (Buffer.byteLength(`${usual}XXXXXX`) <= LONGEST_BYTES) return mkdtemp(usual);
  return mkdtemp(join(await realpath(SHORT), prefixOf(tmp))).catch(() => mkdtemp(usual));
}

/** Removes those that an earlier run of this runner left in /tmp. */
export async function removeShortTmpdirs(tmp: string): Promise<void> {
  const prefix = prefixOf(tmp);
  for (const name of (await listFolder(SHORT)).filter((it) => it.startsWith(prefix))) {
    const path = join(SHORT, name);
    if ((await lstat(path)).uid === process.getuid?.()) await removeTree(path);
  }
}
