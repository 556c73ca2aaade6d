import { createHash } from 'node:crypto';
import { present } from '@steward/api';
import type { Project } from '@steward/api/git/v1/project';
import type { Caller } from './access/caller';
import type { Bus } from './events/bus';
import { cachedUntil } from './events/cache';
import type { ProjectCopy } from './events/project-copies';
import type { Peers } from './rpc/peers';

/** Finds a cluster's project by name or id, or its only one. */
export type FindProject = (cluster: string, reference: string) => Promise<Project>;

/**
 * The projects' settings, which stay available while the git service is down. A change shows here by the
 * time that its caller has the answer, unless the git service alone cannot reach NATS: then within `COPY_LASTS_MS`.
 */
export interface Projects {
  find: FindProject;
  list: (cluster: string) => Promise<Project[]>;
  /** What a command needs at its end to reach this project from any folder. */
  flagFor: (cluster: string, project: Project) => Promise<string>;
}

/** The git service writes each copy again this often, even if nothing has changed. */
export const COPY_PROJECTS_MS = 20_000;
/** An older copy may have been put back by someone else, so it serves only while the git service is down. */
const COPY_LASTS_MS = 3 * COPY_PROJECTS_MS;
const GIT_TIMEOUT_MS = 2000;
const SPARE_GIT_MS = 10_000;

export function keepProjects(bus: Bus, peers: (cluster: string) => Peers): Projects {
  const cached = cachedUntil<Project[]>(bus, ['project_changed']);
  const newest = new Map<string, ProjectCopy>();
  let [natsFailedAt, gitFailedAt] = [0, 0];

  function keep(cluster: string, copy: ProjectCopy | undefined): ProjectCopy | undefined {
    const known = newest.get(cluster);
    if (copy && (known ? copy.writtenAt >= known.writtenAt : copy.projects.length > 0))
      newest.set(cluster, copy);
    return newest.get(cluster);
  }

  async function load(cluster: string): Promise<Project[]> {
    const copy = await bus.projectCopies.read(cluster).catch(() => void (natsFailedAt = Date.now()));
    const known = keep(cluster, copy);
    // A copy from before an outage of NATS may lack a change that was made during it.
    if (copy && copy.writtenAt > Math.max(natsFailedAt, Date.now() - COPY_LASTS_MS)) return copy.projects;
    if (known && Date.now() - gitFailedAt < SPARE_GIT_MS) return known.projects;
    try {
      const writtenAt = Date.now();
      const { projects } = await peers(cluster).projects.listProjects({}, { timeoutMs: GIT_TIMEOUT_MS });
      keep(cluster, { projects, writtenAt });
      return projects;
    } catch (error) {
      gitFailedAt = Date.now();
      if (known) return known.projects;
      throw error;
    }
  }

  const list = (cluster: string) => cached(cluster, () => load(cluster));

  return {
    list,
    flagFor: async (cluster, { name }) => ((await list(cluster)).length > 1 ? ` --project ${name}` : ''),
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

/** Stands for the settings that give reasons for an approval. */
export function approvalRulesOf({ guardGate, protect }: Project): string {
  return createHash('sha1')
    .update(JSON.stringify([guardGate, protect]))
    .digest('hex');
}

/** The command that a project's changes must pass, unless its forge's checks are the only gate. */
export function gateCommand({ test, forgeGate }: Project): string | undefined {
  return forgeGate || test === '' ? undefined : test;
}
