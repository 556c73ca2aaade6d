import { NotFoundError } from '@steward/api';
import {
  allOf,
  batchByKey,
  inTransaction,
  newEvent,
  outboxIndex,
  serialByKey,
  type Migration,
  type Relay,
} from '@steward/service';
import type { ClientSession, Collection, Db, Filter } from 'mongodb';
import type { MemoryRecord, ProjectKey } from './memory';
import { paced } from './pace';

/** The most memories that one write should hold. So many of the largest still fit a MongoDB document. */
export const BATCH = 200;

/** A record that was read this way must not be written back. */
const withoutVector = { projection: { embedding: 0 } };

export const memoryIndexes: Migration = {
  description: 'index memories',
  async up(db) {
    await db.createCollection('memoryVersions');
    await db
      .collection('memories')
      .createIndexes([
        { key: { projectId: 1, version: 1 } },
        { key: { projectId: 1, rank: 1 } },
        { key: { 'embedding.model': 1, 'embedding.dimensions': 1 } },
        { key: { 'embedding.retryAt': 1 }, sparse: true },
        outboxIndex,
      ]);
    await db.collection('memoryImportBatches').createIndex({ importId: 1, position: 1 });
  },
};

type Edit = (
  found: Map<string, MemoryRecord>,
  session: ClientSession,
) => MemoryRecord[] | Promise<MemoryRecord[]>;

export class Store {
  readonly memories: Collection<MemoryRecord>;
  readonly #serially = serialByKey();
  readonly #add = batchByKey<{ project: ProjectKey; records: MemoryRecord[] }, undefined>(
    async (all) => {
      await this.change(all[0].project, [], () => all.flatMap(({ records }) => records));
      return [];
    },
    { most: BATCH, weigh: ({ records }) => records.length },
  );

  constructor(
    readonly db: Db,
    private readonly relay: Relay,
  ) {
    this.memories = db.collection('memories');
  }

  async get(cluster: string, id: string): Promise<MemoryRecord> {
    const record = await this.memories.findOne({ cluster, _id: id }, withoutVector);
    if (!record) throw new NotFoundError(`no memory has the id "${id}"`, { field: 'id' });
    return record;
  }

  find({ cluster, projectId }: ProjectKey, filter: Filter<MemoryRecord> = {}) {
    return this.memories.find(allOf(filter, { cluster, projectId }), { ...withoutVector, batchSize: 1000 });
  }

  /** Oldest first. */
  async all(project: ProjectKey): Promise<MemoryRecord[]> {
    const records: MemoryRecord[] = [];
    for await (const record of paced(this.find(project).sort({ rank: 1 }))) records.push(record);
    return records;
  }

  /** Those of the project that exist, in the order given. */
  async read(project: ProjectKey, ids: string[]): Promise<MemoryRecord[]> {
    const found = await this.#byId(project, ids, withoutVector);
    return ids.flatMap((id) => found.get(id) ?? []);
  }

  /**
   * Writes the records that `edit` returns, given those of `ids` that exist. Each such write advances the
   * project's version, so they commit in that order and a reader that has seen one has missed none before it.
   */
  change(project: ProjectKey, ids: string[], edit: Edit): Promise<MemoryRecord[]> {
    const write = () => inTransaction(this.db, (session) => this.#write(project, ids, edit, session));
    // A project's transactions all conflict, and waiting costs less than retrying.
    return this.#serially(project.projectId, write).finally(() => this.relay.wake());
  }

  /** Writes new records, in one transaction with those that others add meanwhile. It fails if an id is taken. */
  add(project: ProjectKey, records: MemoryRecord[]): Promise<void> {
    return this.#add(project.projectId, { project, records });
  }

  async #write(project: ProjectKey, ids: string[], edit: Edit, session: ClientSession) {
    const counter = await this.db
      .collection<{ _id: string; version: number }>('memoryVersions')
      .findOneAndUpdate(
        { _id: project.projectId },
        { $inc: { version: 1 } },
        { session, upsert: true, returnDocument: 'after' },
      );
    const found = await this.#byId(project, ids, { session });
    const records = (await edit(found, session)).map((record, index) => ({
      ...record,
      version: counter?.version ?? 0,
      outbox: index === 0 ? [...record.outbox, newEvent('memory_changed', project)] : record.outbox,
    }));
    if (records.length === 0) return records;
    await this.memories.bulkWrite(
      records.map((record) =>
        found.has(record._id)
          ? { replaceOne: { filter: { _id: record._id }, replacement: record } }
          : { insertOne: { document: record } },
      ),
      { session },
    );
    return records;
  }

  async #byId({ cluster, projectId }: ProjectKey, ids: string[], options: object) {
    if (ids.length === 0) return new Map<string, MemoryRecord>();
    const records = await this.memories
      .find(
        { cluster, projectId, _id: { $in: ids } },
        { ...options, hint: '_id_', batchSize: ids.length + 1 },
      )
      .toArray();
    return new Map(records.map((record) => [record._id, record]));
  }
}
