import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { identify } from '@steward/process';

/**
 * A shell line that adds a note of a process to a file in `$SCRATCH`. On Linux a sandbox numbers its processes
 * itself, so the note also has the namespace and, as namespaces' numbers are used again, the starting time.
 */
export function noteProcess(file: string, pid = '$$') {
  const where = `$(readlink /proc/self/ns/pid) $(cut -d" " -f22 /proc/${pid}/stat 2>/dev/null)`;
  return `echo ${pid} ${where} >> "$SCRATCH/${file}"`;
}

/** The pid by which this machine knows a noted process, unless that has ended. */
export function pidOf(note: string | undefined): number | undefined {
  const form = process.platform === 'linux' ? /^(\d+) (pid:\[\d+\]) (\d+)$/ : /^(\d+)$/;
  const [, pid, namespace, start] = form.exec(note ?? '') ?? [];
  if (!pid) throw new Error(`"${note}" is no note of a process`);
  if (!namespace) return identify(Number(pid))?.pid;

  function isNoted(name: string) {
    const read = (file: string) => readFileSync(`/proc/${name}/${file}`, 'utf8');
    try {
      return (
        read('stat').split(') ').at(-1)!.split(' ')[19] === start &&
        readlinkSync(`/proc/${name}/ns/pid`) === namespace &&
        /^NSpid:.*\t(\d+)$/m.exec(read('status'))?.[1] === pid
      );
    } catch {
      // It has ended, or is another user's.
      return false;
    }
  }
  const found = readdirSync('/proc').find((name) => /^\d+$/.test(name) && isNoted(name));
  return found === undefined ? undefined : identify(Number(found))?.pid;
}

/** Takes a pid or a note. A process that has ended counts as gone even before its parent has collected it. */
export function isAlive(which: number | string | undefined) {
  return (typeof which === 'number' ? identify(which) : pidOf(which)) !== undefined;
}
