import { present } from '@steward/api';
import type { Project } from '@steward/api/git/v1/project';
import type { Caller } from './access/caller';
import type { Bus } from './events/bus';
import { cachedUntil } from './events/cache';
import type { Peers } from './rpc/peers';

/** Finds a cluster's project by name or id, or its only one. */
export type FindProject = (cluster: string, reference: string) => Promise<Project>;

/**
 * The projects' settings, which stay available while the git service is down. A change shows here by the
 * time that its caller has the answer.
 */
export interface Projects {
  find: FindProject;
  list: (cluster: string) => Promise<Project[]>;
}

const GIT_TIMEOUT_MS = 2000;
/** After an outage of NATS, the git service needs some seconds to bring the copies up to date. */
const PREFER_GIT_MS = 15_000;

export function keepProjects(bus: Bus, peers: (cluster: string) => Peers): Projects {
  const cached = cachedUntil<Project[]>(bus, ['project_changed']);
  const lastKnown = new Map<string, Project[]>();
  let preferGitUntil = 0;

  const readCopy = (cluster: string) =>
    bus.projectCopies.read(cluster).catch(() => void (preferGitUntil = Date.now() + PREFER_GIT_MS));

  async function load(cluster: string): Promise<Project[]> {
    const prefersGit = Date.now() < preferGitUntil;
    const copy = prefersGit ? undefined : await readCopy(cluster);
    if (copy) return copy;
    try {
      return (await peers(cluster).projects.listProjects({}, { timeoutMs: GIT_TIMEOUT_MS })).projects;
    } catch (error) {
      const older = (prefersGit ? await readCopy(cluster) : undefined) ?? lastKnown.get(cluster);
      if (older) return older;
      throw error;
    }
  }

  const list = (cluster: string) =>
    cached(cluster, async () => {
      const projects = await load(cluster);
      if (projects.length > 0) lastKnown.set(cluster, projects);
      return projects;
    });

  return {
    list,
    async find(cluster, project) {
      const known = await list(cluster).catch(() => []);
      const found = project
        ? (known.find(({ id }) => id === project) ?? known.find(({ name }) => name === project))
        : known.length === 1 && known[0];
      // Only the git service can say for sure that there is no such project.
      return found || present((await peers(cluster).projects.getProject({ project })).project);
    },
  };
}

/** What limits a query to the project that a call names. */
export async function scopeOf(
  { findProject }: { findProject: FindProject },
  { cluster }: Pick<Caller, 'cluster'>,
  project: string,
): Promise<{ cluster: string; projectId: string }> {
  return { cluster, projectId: (await findProject(cluster, project)).id };
}
