import { readFileSync } from 'node:fs';
import type { Stack } from '../harness/stack';

const TICKS_A_SECOND = 100;

export function residentMb(pid: number) {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
}

function ticksOf(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  return Number(fields[11]) + Number(fields[12]);
}

function busyTicks() {
  const [user, nice, system, , , irq, soft] = readFileSync('/proc/stat', 'utf8')
    .split(/\s+/, 8)
    .slice(1)
    .map(Number);
  return user! + nice! + system! + irq! + soft!;
}

/** Returns what says how many cores each part has used since, on average. */
export function watchCores({ processes, servers }: Stack) {
  const pids = {
    services: processes.all!.pid,
    MongoDB: servers.pids.mongodb!,
    NATS: servers.pids.nats!,
    Temporal: servers.pids.temporal!,
    callers: process.pid,
  };
  const read = () => [...Object.values(pids).map(ticksOf), busyTicks()];
  const [before, start] = [read(), performance.now()];
  return (describe = (cores: number) => cores.toFixed(2)) => {
    const cores = read().map(
      (ticks, index) => (ticks - before[index]!) / TICKS_A_SECOND / ((performance.now() - start) / 1000),
    );
    const rest = cores.pop()! - cores.reduce((sum, used) => sum + used);
    return [...Object.keys(pids), 'the model, git and the rest']
      .map((name, index) => `${name} ${describe(cores[index] ?? rest)}`)
      .join(', ');
  };
}
