import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { ListProjectsResponse, type Project } from '@steward/api/git/v1/project';

/** The copy of each cluster's projects that the git service stores in NATS, for the other services to read. */
export interface ProjectCopies {
  /** Undefined if the cluster has no copy. */
  read(cluster: string): Promise<Project[] | undefined>;
  write(cluster: string, projects: Project[]): Promise<void>;
  /** The clusters that have a copy. */
  clusters(): Promise<string[]>;
}

const STREAM = 'STEWARD_PROJECTS';
const PREFIX = 'steward.projects.';
const READ_TIMEOUT_MS = 500;

export const projectStream = { name: STREAM, subjects: [`${PREFIX}*`], max_msgs_per_subject: 1 };

export async function openProjectCopies(nats: NatsConnection): Promise<ProjectCopies> {
  const { streams } = await jetstreamManager(nats, { checkAPI: false });
  const reader = await jetstreamManager(nats, { timeout: READ_TIMEOUT_MS, checkAPI: false });

  return {
    async read(cluster) {
      const stored = await reader.streams.getMessage(STREAM, { last_by_subj: PREFIX + cluster });
      return stored ? ListProjectsResponse.decode(stored.data).projects : undefined;
    },
    async write(cluster, projects) {
      const bytes = ListProjectsResponse.encode({ projects }).finish();
      // A cluster that is too large for one message has no copy, so its readers ask the git service.
      if (bytes.length > (nats.info?.max_payload ?? Infinity))
        await streams.purge(STREAM, { filter: PREFIX + cluster });
      else await jetstream(nats).publish(PREFIX + cluster, bytes);
    },
    async clusters() {
      const { state } = await streams.info(STREAM, { subjects_filter: `${PREFIX}*` });
      return Object.keys(state.subjects ?? {}).map((subject) => subject.slice(PREFIX.length));
    },
  };
}
