import { UnavailableError } from '@steward/api';
import { ProjectServiceDefinition } from '@steward/api/git/v1/project';
import { endpoint, field, rpc, type Endpoint, type Runtime } from '@steward/service';
import { z } from 'zod';

const { fullName, methods } = ProjectServiceDefinition;
const reads = { getProject: methods.getProject, listProjects: methods.listProjects };
const promptly = { timeoutMs: 2000 };

export const projectReadPaths = Object.values(reads).map(({ name }) => `/${fullName}/${name}`);

/** Most commands begin by reading the projects, so the gateway answers for the git service while that is down. */
export function projectReadEndpoint({ peers, projects }: Runtime): Endpoint {
  return endpoint(
    { ...ProjectServiceDefinition, methods: reads },
    {
      getProject: rpc('reader', z.object({ project: field.projectReference }), (input, { cluster }) =>
        peers(cluster)
          .projects.getProject(input, promptly)
          .catch(ifUnavailable(async () => ({ project: await projects.find(cluster, input.project) }))),
      ),
      listProjects: rpc('reader', z.object({}), (input, { cluster }) =>
        peers(cluster)
          .projects.listProjects(input, promptly)
          .catch(ifUnavailable(async () => ({ projects: await projects.list(cluster) }))),
      ),
    },
  );
}

function ifUnavailable<T>(instead: () => Promise<T>): (error: unknown) => Promise<T> {
  return (error) => {
    if (error instanceof UnavailableError) return instead();
    throw error;
  };
}
