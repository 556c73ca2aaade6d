import { InvalidInputError, limits, present, RefusedError } from '@steward/api';
import type { Claim } from '@steward/api/internal/task/v1/claim';
import type { Lock } from '@steward/api/lock/v1/lock';
import { countGlobs, literalPrefix, overlaps } from '@steward/paths';
import type { ClientSession } from 'mongodb';
import type { Context } from './context';
import { toLock, withClaims } from './holders';
import { findOverlapping } from './overlapping';
import { holderOf, isSameHolder, lockId, type Store, type Scope } from './store';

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
  const { store } = context;
  for (;;) {
    const { outcome, locks } = await context.changeLocks(scope, request, async (session) => {
      const overlapping = await findOverlapping(store, scope, paths, session);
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
        store,
        claim,
        added.map(({ path }) => path),
        session,
      );
      if (added.length > 0) await store.locks.insertMany(added, { session });
      return { outcome: 'changed', locks: wanted };
    });
    if (outcome === 'changed') return locks.map((record) => toLock(record, claim));

    const [first, ...more] = await withClaims(context, scope, locks);
    if (first) throw refusal(paths, toLock(first.record, first.claim), more.length);
  }
}

/** A glob is compared with every path near it that anyone asks for, so a task may hold only so many. */
async function requireRoom(store: Store, claim: Claim, added: string[], session: ClientSession) {
  const more = countGlobs(added);
  if (more === 0) return;
  const globs = { ...holderOf(claim), $expr: { $ne: ['$path', '$prefix'] } };
  const held = await store.locks.find(globs, { hint: 'task', session }).toArray();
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
