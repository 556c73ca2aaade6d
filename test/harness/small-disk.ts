import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, rm, statfs, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { succeed } from './programs';

const SIZE = '2g';
const TMPFS = 0x01021994;
const ROOM_BYTES = 4 * 2 ** 20;

export type SmallDisk = Awaited<ReturnType<typeof smallDisk>>;

/** A tmpfs that a test can fill. It is mounted on `dir` in namespaces of its own, and ends with this process. */
export async function smallDisk(dir: string) {
  await mkdir(dir, { recursive: true });
  const script = `mount -t tmpfs -o size=${SIZE},mode=700 small "$1" && echo mounted && read _`;
  const holder = spawn('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', dir], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const closed = once(holder, 'close');
  await Promise.race([once(holder.stdout, 'data'), closed]);
  const path = `/proc/${holder.pid}/root${dir}`;
  if (holder.exitCode !== null || (await statfs(path)).type !== TMPFS)
    throw new Error('a tmpfs cannot be mounted. This test needs unprivileged user namespaces.');

  const enter = ['--target', String(holder.pid), '--user', '--mount', '--preserve-credentials'];
  const resize = (size: string | number) =>
    succeed('nsenter', [...enter, 'mount', '-o', `remount,size=${size}`, dir]);
  const filler = join(path, 'filler');

  return {
    /** Where processes outside the namespaces find it. */
    path,
    /** The arguments with which `nsenter` runs a program that finds it at `dir`. */
    enter,
    /** It shrinks first, so that filling it takes little memory. */
    async fill() {
      const { blocks, bfree, bsize } = await statfs(path);
      await resize((blocks - bfree) * bsize + 16 * ROOM_BYTES);
      try {
        for (;;) await writeFile(filler, Buffer.alloc(ROOM_BYTES), { flag: 'a' });
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
      }
    },
    async free() {
      await resize(SIZE);
      await rm(filler);
    },
    remove: async () => {
      holder.stdin.end();
      await closed;
    },
  };
}
