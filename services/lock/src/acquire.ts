import { InvalidInputError, limits, present, RefusedError } from '@steward/api';
import type { Claim } from '@steward/api/internal/task/v1/claim';
import type { Lock } from '@steward/api/lock/v1/lock';
import { countGlobs, literalPrefix, overlaps } from '@steward/paths';
import type { Context } from './context';
import { toLock, withClaims } from './holders';
import { holderOf, isSameHolder, lockId, type Scope } from './store';
import type { LockTable } from './table';

/**
 * Takes all of the paths or none. The claim may end before they are written, and that needs no check:
 * such records are never in force.
 */
export async function acquireLocks(
  context: Context,
  scope: Scope,
  claim: Claim,
  paths: string[],
  request: string | undefined,
): Promise<Lock[]> {
  for (;;) {
    const { outcome, locks } = await context.changeLocks(scope, request, paths, async (table) => {
      const overlapping = table.overlapping(paths);
      const others = overlapping.filter((record) => !isSameHolder(record, claim));
      if (others.length > 0) return { outcome: 'blocked', locks: others };

      const held = new Map(overlapping.map((record) => [record.path, record]));
      const acquiredAt = new Date();
      const wanted = paths.map(
        (path) =>
          held.get(path) ?? {
            _id: lockId(scope.projectId, path),
            ...scope,
            ...holderOf(claim),
            path,
            prefix: literalPrefix(path),
            acquiredAt,
          },
      );
      const added = wanted.filter(({ path }) => !held.has(path));
      await requireRoom(
        table,
        claim,
        added.map(({ path }) => path),
      );
      table.add(added);
      return { outcome: 'changed', locks: wanted };
    });
    if (outcome === 'changed') return locks.map((record) => toLock(record, claim));

    const [first, ...more] = await withClaims(context, scope, locks);
    if (first) throw refusal(paths, toLock(first.record, first.claim), more.length);
  }
}

/** A glob is compared with every path near it that anyone asks for, so a task may hold only so many. */
async function requireRoom(table: LockTable, claim: Claim, added: string[]) {
  const more = countGlobs(added);
  if (more === 0) return;
  const globs = { ...holderOf(claim), $expr: { $ne: ['$path', '$prefix'] } };
  const held = await table.find(globs);
  const total = more + countGlobs(held.map(({ path }) => path));
  if (total <= limits.globs) return;
  throw new InvalidInputError(
    `paths would give ${claim.taskId} locks on ${total} globs; the limit is ${limits.globs}. Release some, or lock their folders instead.`,
    { field: 'paths' },
  );
}

function refusal(paths: string[], lock: Lock, more: number): RefusedError {
  const wanted = paths.includes(lock.path)
    ? lock.path
    : present(paths.find((path) => overlaps(path, lock.path)));
  const subject = wanted === lock.path ? wanted : `${wanted} overlaps ${lock.path}, which`;
  const seconds = Math.max(1, Math.round((present(lock.expiresAt).getTime() - Date.now()) / 1000));
  const left = seconds < 60 ? `${seconds}s` : `${Math.round(seconds / 60)}m`;
  const title = JSON.stringify(lock.taskTitle.slice(0, 200));
  const others = more === 0 ? '' : ` ${more} more ${more === 1 ? 'lock is' : 'locks are'} in the way.`;
  return new RefusedError(
    `${subject} is locked by ${lock.agent} (task ${lock.taskId}, ${title}) for another ${left}.${others}`,
    {
      reason: 'locked',
    },
  );
}
