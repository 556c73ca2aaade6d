import { join } from 'node:path';
import { StewardError } from '@steward/api';
import type { Check } from '@steward/api/git/v1/project';
import { GitError } from '@steward/git';
import { LOSSES, readLosses, type Loss } from './losses';
import type { Mirror } from './mirror';
import { HEADS, UNPUSHED, WORK } from './refs';

const LISTED = 20;

/** Reads the whole mirror, mends what it can, and names the rest. A mirror that was whole gives no finding. */
export async function checkMirror(mirror: Mirror): Promise<Pick<Check, 'ok' | 'detail'> | undefined> {
  let findings: string[];
  try {
    findings = await mirror.guard.mend('losses');
  } catch (error) {
    if (!(error instanceof StewardError || error instanceof GitError)) throw error;
    return { ok: false, detail: error.message };
  }
  const losses = await readLosses(mirror);
  if (losses.length === 0) {
    const detail = `the mirror was damaged, and is mended: ${findings.slice(0, LISTED).join(', ')}`;
    return findings.length > 0 ? { ok: true, detail } : undefined;
  }
  const lines = [
    'the mirror was damaged, and the origin does not have what this work has lost:',
    ...losses.slice(0, LISTED).map((loss) => `  ${loss.commit}  ${describe(loss)}`),
    ...(losses.length > LISTED ? [`  and ${losses.length - LISTED} more`] : []),
    `If a clone has these commits, push them to any branch of the origin and check again. Otherwise restore a backup, or give them up: cancel their tasks, delete their branches, and remove ${join(mirror.directory, LOSSES)}.`,
  ];
  return { ok: false, detail: lines.join('\n') };
}

function describe({ ref }: Loss): string {
  if (ref.startsWith(HEADS)) return `the branch ${ref.slice(HEADS.length)}`;
  if (ref.startsWith(WORK)) return `saved work of ${ref.slice(WORK.length, ref.lastIndexOf('/'))}`;
  if (ref.startsWith(UNPUSHED))
    return `tested commits for ${ref.slice(UNPUSHED.length)} that were not pushed`;
  return 'a commit that was submitted or saved earlier';
}
