import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { filesWritten, readPointers, removeUnused } from '@steward/lfs';
import { expireLfsCopies, type Runtime } from '@steward/service';
import type { Remote } from './checkout/clone';
import { storeBeside } from './checkout/large-files';
import { downloadObjects, uploadObjects } from './checkout/lfs-client';
import type { LargeFiles } from './checkout/repository';
import { remoteOf, storeFolders, type Store } from './checkout/stores';
import { messageOf, retryWhileUnavailable, type Context } from '../host';
import { beyond, shownTargets } from './worktree/capture';
import type { Worktree } from './worktree/layout';

/** For a worktree. It waits for an origin that cannot be reached, since that is no fault of the task. */
export function largeFilesOf(
  context: Context,
  { clone }: Store,
  gitPath: string,
  signal: AbortSignal,
): LargeFiles {
  const { config, log } = context.runtime;
  const store = storeBeside(clone.objects);
  const gateway = config.get('STEWARD_GATEWAY_ADDRESS');
  let reported = '';
  return {
    store,
    url: `${gateway.includes('://') ? gateway.replace(/\/$/, '') : `http://${gateway}`}${gitPath}/info/lfs`,
    fetch: (pointers) =>
      retryWhileUnavailable(signal, () =>
        downloadObjects(remoteOf(context, gitPath), store, pointers).catch((err: unknown) => {
          if (reported !== messageOf(err)) log.warn({ err, gitPath }, 'a worktree waits for Git LFS objects');
          reported = messageOf(err);
          throw err;
        }),
      ),
  };
}

/** The clones' objects are copies of the mirror's. Those that a worktree makes stay in its own store. */
export function expireLargeFiles(runtime: Runtime, machine: Context['machine']): void {
  expireLfsCopies(runtime, join(machine.projects, '..'), async (period) => {
    for (const store of await storeFolders(machine)) await removeUnused(join(store, 'clone.git/lfs'), period);
  });
}

/** Gives the mirror the objects that were made in a worktree for a commit and those before it. Call it before the push. */
export async function pushLargeFiles(worktree: Worktree, remote: Remote, commit: string, ref: string) {
  const store = join(worktree.gitDir, 'lfs');
  if (!existsSync(join(store, 'objects'))) return;
  const revisions = beyond([commit], await shownTargets(worktree));
  const pointers = await readPointers(worktree.git, await filesWritten(worktree.git, revisions));
  await uploadObjects(remote, store, pointers, ref);
}
