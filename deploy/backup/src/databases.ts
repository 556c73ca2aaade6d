import { createReadStream, createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { InvalidInputError, RefusedError, UnavailableError } from '@steward/api';
import {
  BSON,
  MongoClient,
  MongoServerError,
  MongoServerSelectionError,
  type ClientSession,
  type Collection,
  type Document,
} from 'mongodb';
import { paths, type Manifest, type SavedCollection } from './archive';

const databases = ['task', 'agent_registry', 'lock', 'memory', 'git'].map((service) => `steward_${service}`);
/** What services write without being asked. */
const bookkeeping = ['schema', 'clock', 'runners', 'retention'];
/** What is made again from the rest. */
const derived = ['memorySnapshots'];
const HISTORY = 'minSnapshotHistoryWindowInSeconds';
const BATCH_BYTES = 8 * 2 ** 20;
/** The task service writes its clock every second. */
const ALIVE_MS = 5000;

export async function withClient<T>(url: string, work: (client: MongoClient) => Promise<T>): Promise<T> {
  const client = new MongoClient(url, { serverSelectionTimeoutMS: 10_000, writeConcern: { w: 'majority' } });
  try {
    return await work(client);
  } catch (error) {
    if (error instanceof MongoServerSelectionError)
      throw new UnavailableError(`MongoDB cannot be reached: ${error.message}`);
    if (error instanceof MongoServerError && error.codeName === 'SnapshotTooOld')
      throw new RefusedError(`reading took longer than MongoDB keeps a snapshot. Raise its ${HISTORY}.`);
    throw error;
  } finally {
    await client.close();
  }
}

async function collectionsOf(client: MongoClient): Promise<Collection[]> {
  return (await Promise.all(databases.map((name) => client.db(name).collections()))).flat();
}

const schemaOf = (client: MongoClient, database: string) =>
  client.db(database).collection<{ _id: 'schema'; restoring?: true }>('schema');

/** Reads all databases as of one moment. */
export async function saveDatabases(
  client: MongoClient,
  folder: string,
  ownsServer: boolean,
  signal?: AbortSignal,
): Promise<Pick<Manifest, 'collections' | 'projectIds'>> {
  const admin = client.db('admin');
  // A local stack's server keeps snapshots for only seconds.
  const raised = ownsServer && (await admin.command({ setParameter: 1, [HISTORY]: 3600 }));
  try {
    return await client.withSession({ snapshot: true }, async (session) => {
      const projects = client.db('steward_git').collection<{ _id: string }>('projects');
      const projectIds = await projects.distinct('_id', {}, { session });
      const collections: SavedCollection[] = [];
      for (const collection of await collectionsOf(client))
        if (!derived.includes(collection.collectionName))
          collections.push(await save(collection, session, folder, signal));
      if (collections.length === 0) throw new RefusedError("MongoDB holds none of Steward's databases");
      return { collections, projectIds };
    });
  } finally {
    if (raised) await admin.command({ setParameter: 1, [HISTORY]: Number(raised.was) });
  }
}

async function save(
  collection: Collection,
  session: ClientSession,
  folder: string,
  signal?: AbortSignal,
): Promise<SavedCollection> {
  const indexes = (await collection.indexes()).filter(({ name }) => name !== '_id_');
  const saved = { database: collection.dbName, name: collection.collectionName, count: 0, indexes };
  await pipeline(
    async function* () {
      for await (const bytes of collection.find({}, { session, raw: true })) {
        signal?.throwIfAborted();
        saved.count++;
        yield bytes;
      }
    },
    createWriteStream(join(folder, paths.collection(saved))),
  );
  return saved as SavedCollection;
}

/** A file is BSON documents end to end, as mongodump writes them. Each begins with its length. */
export async function* batchesOf(folder: string, collection: SavedCollection): AsyncGenerator<Document[]> {
  let rest = Buffer.alloc(0);
  const file = createReadStream(join(folder, paths.collection(collection)), { highWaterMark: BATCH_BYTES });
  for await (const chunk of file as AsyncIterable<Buffer>) {
    rest = Buffer.concat([rest, chunk]);
    const batch: Document[] = [];
    while (rest.length >= 4 && rest.length >= rest.readInt32LE()) {
      const size = rest.readInt32LE();
      // Unpromoted, each number is written back with the type that it had.
      batch.push(BSON.deserialize(rest.subarray(0, size), { promoteValues: false }));
      rest = rest.subarray(size);
    }
    if (batch.length > 0) yield batch;
  }
}

export async function checkCollections(collections: SavedCollection[], folder: string): Promise<void> {
  for (const collection of collections) {
    const damaged = (problem: string) =>
      new InvalidInputError(`the backup is damaged: ${paths.collection(collection)} ${problem}`);
    let count = 0;
    try {
      for await (const batch of batchesOf(folder, collection)) count += batch.length;
    } catch (error) {
      throw damaged(`cannot be read: ${(error as Error).message}`);
    }
    if (count !== collection.count) throw damaged(`has ${count} records of ${collection.count}`);
  }
}

/** What an interrupted restore left counts as empty. */
export async function requireEmpty(client: MongoClient): Promise<void> {
  for (const name of databases) if (await schemaOf(client, name).findOne({ restoring: true })) return;
  for (const collection of await collectionsOf(client)) {
    if (bookkeeping.includes(collection.collectionName) || !(await collection.findOne())) continue;
    throw new RefusedError(
      `${collection.namespace} holds records, and a restore replaces none. Use a new STEWARD_HOME, or empty databases.`,
    );
  }
  const sweptAt = { $gt: new Date(Date.now() - ALIVE_MS) };
  if (await client.db('steward_task').collection('clock').findOne({ sweptAt }))
    throw new RefusedError('the services were running a moment ago. Stop them, and try again.');
}

/** No service opens a database until all of them, and `alongside`, are done. */
export async function loadDatabases(
  client: MongoClient,
  collections: SavedCollection[],
  folder: string,
  alongside: () => Promise<void>,
): Promise<void> {
  const marked = { version: 0, lockedUntil: new Date(0), restoring: true } as const;
  for (const name of databases)
    await schemaOf(client, name).replaceOne({ _id: 'schema' }, marked, { upsert: true });
  for (const old of await collectionsOf(client)) if (old.collectionName !== 'schema') await old.drop();

  for (const saved of collections) {
    const collection = client.db(saved.database).collection(saved.name);
    for await (const batch of batchesOf(folder, saved)) {
      if (saved.name === 'schema')
        await collection.updateOne({}, { $set: { version: batch[0]?.version as unknown } });
      else await collection.insertMany(batch);
    }
    if (saved.indexes.length > 0) await collection.createIndexes(saved.indexes);
  }
  await alongside();
  for (const name of databases) await schemaOf(client, name).updateOne({}, { $unset: { restoring: '' } });
}
