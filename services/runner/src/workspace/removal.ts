import { join } from 'node:path';
import type { RemovedProject } from '@steward/api/internal/git/v1/mirror';
import { listFolder, removeTree, type Context } from '../host';
import { agentScratch, sessionsFolder } from './folders';
import { readRecord } from './record';
import { closedWorkspaces } from './stored';

const foldersOf = ({ machine, cluster }: Context) => [
  join(machine.gates, cluster),
  join(machine.projects, cluster),
];

export async function projectsOnDisk(context: Context): Promise<string[]> {
  return [...new Set((await Promise.all(foldersOf(context).map(listFolder))).flat())];
}

/**
 * Removes a project's clones, caches and workspaces. A worktree that is still here may hold edits which no service
 * knows of, so it goes only if the removal was forced. Otherwise it stays, with the clone whose objects it borrows.
 */
export async function removeFromDisk(context: Context, { id, force }: RemovedProject): Promise<void> {
  const { machine, cluster, runtime } = context;
  for (const state of force ? (['unsaved', 'kept'] as const) : (['unsaved'] as const)) {
    for await (const workspace of closedWorkspaces(context, state)) {
      if (workspace.record.projectId !== id) continue;
      await workspace.remove({ keep: !force });
      if (!force) runtime.log.warn({ folder: workspace.folder }, 'a worktree of a removed project stays');
    }
  }
  const root = sessionsFolder(context);
  const left = await Promise.all(
    (await listFolder(root)).map((name) => readRecord(join(root, name)).catch(() => undefined)),
  );
  const store = join(machine.projects, cluster, id);
  const unneeded = left.some((record) => record?.projectId === id)
    ? ['gate', 'agent/setups', 'agent/caches', 'conversations'].map((name) => join(store, name))
    : [store];
  for (const folder of [join(machine.gates, cluster, id), agentScratch(machine, id), ...unneeded])
    await removeTree(folder);
}
