import { createHmac, timingSafeEqual } from 'node:crypto';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { ListProjectsResponse, type Project } from '@steward/api/git/v1/project';
import type { OwnTokens } from '../access/own-tokens';
import { createCipher } from '../storage/cipher';

export interface ProjectCopy {
  projects: Project[];
  writtenAt: number;
}

/**
 * The copy of each cluster's projects that the git service stores in NATS, for the other services to read. It
 * is sealed with the runners' token, since they read it too. They can write to NATS and must not change
 * the settings, so it is also signed with the services' token.
 */
export interface ProjectCopies {
  /** Undefined if the cluster has no copy. Throws if it is not the git service's. */
  read(cluster: string): Promise<ProjectCopy | undefined>;
  write(cluster: string, projects: Project[]): Promise<void>;
  /** The clusters that have a copy. */
  clusters(): Promise<string[]>;
}

const STREAM = 'STEWARD_PROJECTS';
const PREFIX = 'steward.projects.';
const READ_TIMEOUT_MS = 500;

export const projectStream = { name: STREAM, subjects: [`${PREFIX}*`], max_msgs_per_subject: 1 };

const labelOf = (cluster: string, time: string) => `the projects of ${cluster} at ${time}`;

export async function openProjectCopies(nats: NatsConnection, tokens: OwnTokens): Promise<ProjectCopies> {
  const cipher = createCipher(tokens.runner);
  const sign = (sealed: string) =>
    createHmac('sha256', tokens.service ?? '')
      .update(`projects ${sealed}`)
      .digest();
  const { streams } = await jetstreamManager(nats, { checkAPI: false });
  const reader = await jetstreamManager(nats, { timeout: READ_TIMEOUT_MS, checkAPI: false });

  return {
    async read(cluster) {
      const stored = await reader.streams.getMessage(STREAM, { last_by_subj: PREFIX + cluster });
      if (!stored) return undefined;
      const [time = '', sealed = '', signature = ''] = stored.string().split(' ');
      if (tokens.service && !timingSafeEqual(Buffer.from(signature, 'hex'), sign(sealed)))
        throw new Error(`${labelOf(cluster, time)} are not signed by the git service`);
      const { projects } = ListProjectsResponse.decode(cipher.open(sealed, labelOf(cluster, time)));
      return { projects, writtenAt: Number(time) };
    },
    async write(cluster, projects) {
      const time = String(Date.now());
      const sealed = cipher.seal(ListProjectsResponse.encode({ projects }).finish(), labelOf(cluster, time));
      const text = `${time} ${sealed} ${sign(sealed).toString('hex')}`;
      // A cluster that is too large for one message has no copy, so its readers ask the git service.
      if (text.length > (nats.info?.max_payload ?? Infinity))
        await streams.purge(STREAM, { filter: PREFIX + cluster });
      else await jetstream(nats).publish(PREFIX + cluster, text);
    },
    async clusters() {
      const { state } = await streams.info(STREAM, { subjects_filter: `${PREFIX}*` });
      return Object.keys(state.subjects ?? {}).map((subject) => subject.slice(PREFIX.length));
    },
  };
}
