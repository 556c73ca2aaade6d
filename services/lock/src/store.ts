import type { Migration } from '@steward/service';
import type { Collection, Db } from 'mongodb';

export interface Scope {
  cluster: string;
  projectId: string;
}

/** One unbroken stretch of a claim. Once it has ended it never returns, so neither do its locks. */
export interface Holder {
  taskId: string;
  fence: number;
  term: number;
}

/** It is in force only while its holder's claim is. The task service knows whether that is so. */
export interface LockRecord extends Holder {
  /** From `lockId`, so a project's locks sort by path. */
  _id: string;
  cluster: string;
  projectId: string;
  path: string;
  /** The literal prefix of `path`. */
  prefix: string;
  acquiredAt: Date;
}

/** A request that has taken effect, with the locks that it took or freed. */
export interface RequestRecord {
  _id: string;
  locks: LockRecord[];
  at: Date;
}

export interface Store {
  db: Db;
  locks: Collection<LockRecord>;
  /** Every change advances its project's version, so that two which overlap cannot both commit. */
  projects: Collection<{ _id: string; version: number }>;
  requests: Collection<RequestRecord>;
}

export function openStore(db: Db): Store {
  return {
    db,
    locks: db.collection('locks'),
    projects: db.collection('projects'),
    requests: db.collection('requests'),
  };
}

export function lockId(projectId: string, path: string): string {
  return `${projectId}/${path}`;
}

export function holderOf({ taskId, fence, term }: Holder): Holder {
  return { taskId, fence, term };
}

export function isSameHolder(a: Holder, b: Holder): boolean {
  return a.taskId === b.taskId && a.fence === b.fence && a.term === b.term;
}

const REQUEST_SECONDS = 24 * 3600;

export const migrations: Migration[] = [
  {
    description: 'index locks and requests',
    up: (db) =>
      Promise.all([
        db.collection('locks').createIndexes([
          { key: { projectId: 1, prefix: 1 }, name: 'prefix' },
          { key: { taskId: 1, _id: 1 }, name: 'task' },
        ]),
        db.collection('requests').createIndexes([{ key: { at: 1 }, expireAfterSeconds: REQUEST_SECONDS }]),
        db.createCollection('projects'),
      ]),
  },
];
