import { coalesce, newId } from '@steward/service';
import type { Collection } from 'mongodb';
import { deleteOriginBranches } from '../origin/delete';
import { matchesAny } from '../origin/long-lived';
import { keepBranchOf, type ProjectRecord } from '../projects/project';
import type { Cleanup, Context } from '../projects/repositories';
import type { BranchAt } from './branches';

export interface CleanupRecord {
  _id: string;
  projectId: string;
  branches: BranchAt[];
}

/** Lets the tasks close first, which people are waiting for. */
const HEAD_START_MS = 60;

export function branchCleanup(
  { runtime, repositories }: Pick<Context, 'runtime' | 'repositories'>,
  records: Collection<CleanupRecord>,
): Cleanup {
  const runs = new Map<string, { project: ProjectRecord; run: () => Promise<void> }>();

  async function deleteNoted(project: ProjectRecord): Promise<void> {
    for (const { _id, branches } of await records.find({ projectId: project._id }).toArray()) {
      const { settings, targets = [] } = project;
      // The list may have grown since they were noted.
      const free = branches.filter(({ name }) => !matchesAny(keepBranchOf(settings), name));
      const refusal = await deleteOriginBranches(await repositories.open(project), free, [
        settings.target,
        ...targets,
      ]);
      if (refusal)
        runtime.log.info({ project: project._id, refusal }, 'the origin kept some landed branches');
      await records.deleteOne({ _id });
    }
  }

  function run(project: ProjectRecord): Promise<void> {
    const entry = runs.get(project._id) ?? {
      project,
      run: coalesce((): Promise<void> => deleteNoted(entry.project)),
    };
    runs.set(project._id, Object.assign(entry, { project }));
    return entry.run();
  }

  return {
    run,
    async request(project, branches) {
      if (branches.length === 0) return;
      await records.insertOne({ _id: newId('c', 16), projectId: project._id, branches });
      // The upkeep tries again, and reports a failure that lasts.
      setTimeout(() => void run(project).catch(() => undefined), HEAD_START_MS).unref();
    },
  };
}
