import { readLosses } from './losses';
import type { Mirror } from './mirror';
import { keep } from './keep';
import { readRefs, WORK, writeRefs } from './refs';

/** Drops the work refs of the tasks, sessions and runs that are over. Their commits and `alsoKept` stay for good. */
export async function dropWorkRefs(
  mirror: Mirror,
  isOver: (id: string) => Promise<boolean> | boolean,
  alsoKept: string[] = [],
): Promise<void> {
  const finished: [ref: string, commit: string][] = [];
  for (const [name, { commit }] of await readRefs(mirror, WORK)) {
    if (await isOver(name.slice(0, name.indexOf('/')))) finished.push([WORK + name, commit]);
  }
  await keep(mirror, [...finished.map(([, commit]) => commit), ...alsoKept]);
  await writeRefs(
    mirror,
    finished.map(([ref]) => [ref]),
  );
}

/** Drops the work refs of closed tasks, keeping their commits, and packs the mirror if it needs it. */
export async function maintain(
  mirror: Mirror,
  isClosed: (taskId: string) => Promise<boolean>,
  signal?: AbortSignal,
): Promise<void> {
  // Pruning would take work whose ref is broken for garbage.
  await mirror.guard.mend('refs');
  await dropWorkRefs(mirror, isClosed);
  // Candidates have no refs, so only their age protects them. The same goes for what is left of lost work.
  const pruneAfter = (await readLosses(mirror)).length > 0 ? 'never' : '2.weeks.ago';
  await mirror.git(['gc', '--auto', '--quiet'], {
    signal,
    timeoutMs: 3600_000,
    config: { 'gc.pruneExpire': pruneAfter, 'gc.cruftPacks': 'true', 'gc.autoDetach': 'false' },
  });
}
