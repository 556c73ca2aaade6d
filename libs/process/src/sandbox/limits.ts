import { randomBytes } from 'node:crypto';
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  writeFileSync,
} from 'node:fs';
import { release } from 'node:os';
import { dirname, join } from 'node:path';
import { findProcess } from '../tree/table';

/** For one command and all that it starts. Threads count as processes. */
export interface Limits {
  memoryMb: number;
  processes: number;
}

type Controller = 'memory' | 'pids';

let parents: Partial<Record<Controller, string>> | undefined;

/** Where this process may make cgroups. `membership` is its /proc/self/cgroup. */
export function cgroupParents(membership: string, root: string): Partial<Record<Controller, string>> {
  function parentFor(controller: Controller): string | undefined {
    const ownV1 = new RegExp(`^\\d+:${controller}:(.*)$`, 'm').exec(membership)?.[1];
    if (ownV1) return [join(root, controller, ownV1)].find(isWritable);
    // In version 2 a cgroup has either processes or children, so a command's goes beside ours or further up.
    const own = /^0::(.*)$/m.exec(membership)?.[1] ?? '/';
    for (let folder = join(root, own, '.'); folder.startsWith(root); folder = dirname(folder)) {
      if (read(folder, 'cgroup.subtree_control').includes(controller) && isWritable(folder)) return folder;
      // A command must not get out from under a limit on the runner's memory.
      if (/^\d/.test(read(folder, 'memory.max'))) return undefined;
    }
    return undefined;
  }
  return { memory: parentFor('memory'), pids: parentFor('pids') };
}

/** Which of the limits this machine lets a sandbox have. */
export function enforcedLimits(): Record<keyof Limits, boolean> {
  const { memory, pids } = ownParents();
  return { memoryMb: memory !== undefined, processes: pids !== undefined || limitsByNamespace() };
}

/** Makes the cgroups for one command, where it can. */
export function applyLimits({ memoryMb, processes }: Limits) {
  const name = `steward-${process.pid}-${randomBytes(6).toString('hex')}`;
  const [memory, pids] = (['memory', 'pids'] as const).map((controller) => {
    const parent = ownParents()[controller];
    return parent && attempt(() => mkdirSync(join(parent, name), { recursive: true }))
      ? join(parent, name)
      : '';
  }) as [string, string];
  const bytes = memoryMb * 2 ** 20;
  const settings = [
    [memory, { 'memory.max': bytes, 'memory.swap.max': 0 }],
    [memory, { 'memory.limit_in_bytes': bytes, 'memory.memsw.limit_in_bytes': bytes }],
    [pids, { 'pids.max': processes }],
  ] as const;
  for (const [folder, values] of settings.filter(([folder]) => folder)) {
    // Each version has only some of these files.
    for (const [file, value] of Object.entries(values))
      attempt(() => writeFileSync(join(folder, file), `${value}`));
  }
  const folders = [...new Set([memory, pids])].filter(Boolean);

  return {
    /** A process with one thread joins by writing 0 to these. In version 1, `tasks` spares it a wait of 10 ms. */
    joinFiles: folders.map((it) => join(it, existsSync(join(it, 'tasks')) ? 'tasks' : 'cgroup.procs')),
    /** Lines of shell to run in the sandbox. Dash and bash name the limit differently. */
    prelude: limitsByNamespace() ? [`{ ulimit -u ${processes} || ulimit -p ${processes}; } 2>/dev/null`] : [],
    /** A sentence for each limit that the command has run into. */
    reached(): string[] {
      const kills = memory && read(memory, 'memory.events') + read(memory, 'memory.oom_control');
      return [
        /^oom_kill [1-9]/m.test(kills) &&
          `The sandbox killed a process at its limit of ${memoryMb} MB of memory, which the runner's STEWARD_SANDBOX_MEMORY_MB sets.`,
        /^max [1-9]/.test(pids && read(pids, 'pids.events')) &&
          `The sandbox reached its limit of ${processes} processes and threads, which the runner's STEWARD_SANDBOX_PROCESSES sets.`,
      ].filter((sentence) => sentence !== false);
    },
    remove(tries = 10): void {
      // A process leaves its cgroup a moment after it has ended.
      const left = folders.filter((folder) => existsSync(folder) && !attempt(() => rmdirSync(folder)));
      if (left.length > 0 && tries > 0) setTimeout(() => this.remove(tries - 1), 200).unref();
    },
  };
}

function ownParents() {
  if (parents) return parents;
  parents = cgroupParents(read('/proc/self', 'cgroup'), '/sys/fs/cgroup');
  for (const parent of [parents.memory, parents.pids].filter((it) => it !== undefined)) {
    // Those of a process that was killed.
    for (const name of readdirSync(parent)) {
      const pid = /^steward-(\d+)-\w+$/.exec(name)?.[1];
      if (pid && !findProcess(Number(pid))) attempt(() => rmdirSync(join(parent, name)));
    }
  }
  return parents;
}

/** Before Linux 5.14 the limit counted all of a user's processes, and it never holds for root. */
function limitsByNamespace(): boolean {
  const [major = 0, minor = 0] = release().split('.').map(Number);
  return process.platform === 'linux' && process.getuid?.() !== 0 && major * 100 + minor >= 514;
}

function read(folder: string, file: string): string {
  return existsSync(join(folder, file)) ? readFileSync(join(folder, file), 'utf8') : '';
}

function isWritable(folder: string): boolean {
  return attempt(() => [folder, join(folder, 'cgroup.procs')].map((it) => accessSync(it, constants.W_OK)));
}

function attempt(work: () => unknown): boolean {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}
