import { readFileSync, statfsSync } from 'node:fs';
import { availableParallelism, freemem, totalmem } from 'node:os';
import type { Config } from '@steward/service';

const MEGABYTE = 2 ** 20;
/** A runner that hovers around a limit has one shortage, and people are told of it once. */
const SAME_SHORTAGE_MS = 3600_000;

/** Returns what says whether disk or memory is too short for new work. `detail` ends a sentence about the runner. */
export function shortageGauge(config: Config, folder: string) {
  const gauges = [
    { what: 'disk', setting: 'STEWARD_MIN_FREE_DISK_MB', read: () => freeDisk(folder) },
    { what: 'memory', setting: 'STEWARD_MIN_FREE_MEMORY_MB', read: freeMemory },
  ] as const;
  let [since, lastShortAt] = [0, 0];

  return (): { detail: string; since: number } | undefined => {
    const lacks = gauges.flatMap(({ what, setting, read }) => {
      const [free, least] = [Math.floor(read() / MEGABYTE), config.get(setting)];
      return free < least ? `has ${free} MB of ${what} free, and needs ${least} (${setting})` : [];
    });
    if (lacks.length === 0) return undefined;
    if (Date.now() - lastShortAt > SAME_SHORTAGE_MS) since = Date.now();
    lastShortAt = Date.now();
    return { detail: lacks.join(', and '), since };
  };
}

/** What one sandboxed command may use, so that a runaway leaves room for the machine's other work. */
export function sandboxLimits(config: Config) {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return {
    memoryMb: config.get('STEWARD_SANDBOX_MEMORY_MB') ?? Math.floor((0.75 * memory) / MEGABYTE),
    processes: config.get('STEWARD_SANDBOX_PROCESSES') ?? Math.max(4096, 256 * availableParallelism()),
  };
}

function freeDisk(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

function freeMemory(): number {
  // Elsewhere the figure leaves out the caches, and is low on every machine that has been up for a while.
  return process.platform === 'linux' ? Math.min(freemem(), freeInCgroup('/sys/fs/cgroup')) : Infinity;
}

/** What a container may still take. The kernel counts its file cache as used, but gives that up when it must. */
export function freeInCgroup(folder: string): number {
  try {
    const read = (name: string) => readFileSync(`${folder}/memory.${name}`, 'utf8');
    const caches = [...read('stat').matchAll(/^(?:active_file|inactive_file|slab_reclaimable) (\d+)$/gm)];
    const free = caches.reduce(
      (sum, [, bytes]) => sum + Number(bytes),
      Number(read('max')) - Number(read('current')),
    );
    return Number.isNaN(free) ? Infinity : Math.max(0, free);
  } catch {
    return Infinity;
  }
}
