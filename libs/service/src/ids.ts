import { randomBytes } from 'node:crypto';

// Crockford's base 32, which leaves out the letters that look like digits.
const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';

/** An id such as `t-4f2a9c1b`. The default length suits records that people type. */
export function newId(prefix: string, length = 8): string {
  return `${prefix}-${Array.from(randomBytes(length), (byte) => ALPHABET[byte % 32]).join('')}`;
}

/** The registry links to the workflow that a runner starts. */
export function runWorkflowId(cluster: string, runId: string, attempt: number): string {
  return `${cluster}/run/${runId}/${attempt}`;
}
