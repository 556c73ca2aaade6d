import { ProjectFileServiceDefinition } from '@steward/api/git/v1/project_file';
import { endpoint, field, rpc, type Call, type Endpoint } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../projects/repositories';
import { applyProject } from './apply';
import { settleApply } from './commit';
import { exportProject } from './export';
import { MOST_CHARACTERS } from './read';

const inProject = z.object({ project: field.projectReference });
const file = inProject.extend({
  yaml: field.text(MOST_CHARACTERS),
  dryRun: z.boolean(),
  prune: z.boolean(),
  digest: field.reference.optional(),
});

export function projectFileEndpoint(context: Context): Endpoint {
  const find = async (project: string, { cluster }: Call) =>
    settleApply(context, await context.store.find(cluster, project));

  return endpoint(ProjectFileServiceDefinition, {
    exportProject: rpc('reader', inProject, async ({ project }, call) =>
      exportProject(context, await find(project, call)),
    ),

    applyProject: rpc('operator', file, async ({ project, ...request }, call) =>
      applyProject(context, await find(project, call), request, call.name),
    ),
  });
}
