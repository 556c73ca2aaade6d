import { NotFoundError, InvalidInputError, suggest } from '@steward/api';
import { outboxIndex, TTL_MS, type HasOutbox, type Migration, type Relay } from '@steward/service';
import type { Collection, Db } from 'mongodb';
import { createMutex, type Mutex } from './mirror/mutex';
import type { ProjectRecord } from './projects/project';

/** All that stays of a removed project, for a runner that comes back with its files. */
export interface RemovalRecord extends HasOutbox {
  cluster: string;
  force: boolean;
  removedAt: Date;
  /** When the services are next told to remove their part. Unset once that is done. */
  purgeAt?: Date;
}

/** The git service is one replica, so it can answer from memory until its own next write. */
export interface Store {
  all(): Promise<ProjectRecord[]>;
  /** Those that `all` leaves out, while their removal is decided. */
  hidden(): Promise<ProjectRecord[]>;
  removals: Collection<RemovalRecord>;
  /** Those that have or had a project. */
  clusters(): Promise<string[]>;
  inCluster(cluster: string): Promise<ProjectRecord[]>;
  /** By id or name, or the cluster's only project if `reference` is empty. */
  find(cluster: string, reference: string): Promise<ProjectRecord>;
  write<T>(work: (projects: Collection<ProjectRecord>) => Promise<T>): Promise<T>;
  /** Held from reading a project's settings to writing them. */
  lock: Mutex;
  relay: Relay;
  /** Resolves once the other services have heard of the changes so far, or after two seconds if NATS cannot be reached. */
  announce(): Promise<void>;
}

export function openStore(db: Db, relay: Relay): Store {
  const projects = db.collection<ProjectRecord>('projects');
  const removals = db.collection<RemovalRecord>('removals');
  let known: Promise<ProjectRecord[]> | undefined;

  function all(): Promise<ProjectRecord[]> {
    if (!known) {
      known = projects
        .find({ hidden: { $ne: true } })
        .sort({ 'settings.name': 1 })
        .toArray();
      known.catch(() => (known = undefined));
    }
    return known;
  }
  const inCluster = async (cluster: string) => (await all()).filter((project) => project.cluster === cluster);

  return {
    all,
    hidden: () => projects.find({ hidden: true }).toArray(),
    removals,
    clusters: async () =>
      [
        ...new Set([...(await all()).map(({ cluster }) => cluster), ...(await removals.distinct('cluster'))]),
      ].sort(),
    inCluster,
    find: async (cluster, reference) => pick(await inCluster(cluster), reference),
    write: (work) => work(projects).finally(() => (known = undefined)),
    lock: createMutex(),
    relay,
    announce: () => relay.flush(TTL_MS),
  };
}

function pick(projects: ProjectRecord[], reference: string): ProjectRecord {
  const found = reference
    ? (projects.find(({ _id }) => _id === reference) ??
      projects.find(({ settings }) => settings.name === reference))
    : projects.length === 1 && projects[0];
  if (found) return found;

  const field = 'project';
  const names = projects.map(({ settings }) => settings.name);
  if (names.length === 0) {
    throw new NotFoundError('there is no project yet. Run "steward init" in a repository.', { field });
  }
  if (reference)
    throw new NotFoundError(`no project is called "${reference}". ${suggest(reference, names)}`, { field });
  throw new InvalidInputError(`there are several projects. Choose one with --project: ${names.join(', ')}.`, {
    field,
  });
}

export const migrations: Migration[] = [
  {
    description: 'index projects',
    up: (db) =>
      db
        .collection('projects')
        .createIndexes([
          { key: { cluster: 1, 'settings.name': 1 }, unique: true },
          { key: { cluster: 1, origin: 1 }, unique: true },
          outboxIndex,
        ]),
  },
  {
    description: 'index removals',
    up: (db) => db.collection('removals').createIndexes([{ key: { cluster: 1 } }, outboxIndex]),
  },
];
