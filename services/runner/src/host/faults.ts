import { suggestsDamage, type GitError } from '@steward/git';

const machine =
  /No space left|quota exceeded|Input\/output error|Read-only file system|Too many open files|Cannot allocate|out of memory|temporarily unavailable|unable to write|write error/i;
const network =
  /Could(n't| not) (resolve|connect)|unable to (look up|connect)|Failed to connect|Connection (refused|reset|closed)|timed out|is unreachable|No route to host|Empty reply|early EOF|unexpected disconnect|RPC failed|returned error: (5\d\d|429)/i;

/** Git was killed or ran out of time, the machine ran out of something, or its files are damaged. */
export function isMachineFault({ exitCode, detail }: GitError): boolean {
  return exitCode === undefined || machine.test(detail) || suggestsDamage(detail);
}

export function isNetworkFault({ detail }: GitError): boolean {
  return network.test(detail);
}

let complaints = 0;

/** Git does not say whose objects it was borrowing when it met damage, so each clone then looks at its own. */
export function noteComplaint(words: string): void {
  if (suggestsDamage(words) || /\.lock': File exists/.test(words)) complaints++;
}

export function countComplaints(): number {
  return complaints;
}
