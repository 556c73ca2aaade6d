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
  const { locks } = await context.changeLocks(scope, request, [], async (table) => ({
    outcome: 'changed',
    locks: await table.remove(filter),
  }));
  return locks.map(({ path }) => path);
}
