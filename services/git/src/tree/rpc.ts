import { TreeServiceDefinition } from '@steward/api/internal/git/v1/tree';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { forkIfSettled } from '../conflicts/review';
import type { Context } from '../projects/repositories';
import { findBase } from './base';
import { listFiles, readFolders, versionOf } from './files';

const inProject = z.object({ projectId: field.reference });

export function treeEndpoint({ store, repositories }: Context): Endpoint {
  async function targetOf(cluster: string, projectId: string) {
    const project = await store.find(cluster, projectId);
    const repository = await repositories.open(project);
    return { mirror: repository.mirror, commit: (await repository.resolve(project.settings.target)).commit };
  }

  return endpoint(TreeServiceDefinition, {
    listFiles: rpc('service', inProject, async ({ projectId }, { cluster }) => {
      const { mirror, commit } = await targetOf(cluster, projectId);
      return { paths: await listFiles(mirror, commit) };
    }),

    findBase: rpc(
      'runner',
      inProject.extend({
        commit: field.commitId,
        target: field.branchName,
        beneath: z.array(field.commitId),
      }),
      async ({ projectId, commit, target, beneath }, { cluster }) => {
        const repository = await repositories.open(await store.find(cluster, projectId));
        const tip = await repository.resolve(target);
        const base = await findBase(repository.mirror, tip.commit, commit, beneath);
        return {
          base: base ?? (await forkIfSettled(repository.mirror, tip, commit)),
          isStacked: base !== undefined,
        };
      },
    ),

    readFolders: rpc(
      'service',
      inProject.extend({
        folders: z.array(field.reference).min(1),
        maxBytes: field.integer(0, 2 ** 24),
        knownCommit: z.string(),
      }),
      async ({ projectId, folders, maxBytes, knownCommit }, { cluster }) => {
        const { mirror, commit } = await targetOf(cluster, projectId);
        if (commit === knownCommit) return { commit };
        const version = await versionOf(mirror, commit, folders);
        return { commit, version, ...(await readFolders(mirror, commit, folders, maxBytes)) };
      },
    ),
  });
}
