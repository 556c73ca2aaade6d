import type { Context } from './context';
import { holderOf, lockId, type Holder, type Scope } from './store';

/** Frees the holder's locks on exactly these paths, or all of them. Returns the paths that were freed. */
export async function releaseLocks(
  context: Context,
  scope: Scope,
  holder: Holder,
  paths: string[],
  request: string | undefined,
): Promise<string[]> {
  const filter = {
    ...scope,
    ...holderOf(holder),
    ...(paths.length > 0 && { _id: { $in: paths.map((path) => lockId(scope.projectId, path)) } }),
  };
  const { locks } = await context.changeLocks(scope, request, async (session) => {
    const held = await context.store.locks.find(filter, { hint: 'task', session }).toArray();
    await context.store.locks.deleteMany(filter, { hint: 'task', session });
    return { outcome: 'changed', locks: held };
  });
  return locks.map(({ path }) => path);
}
