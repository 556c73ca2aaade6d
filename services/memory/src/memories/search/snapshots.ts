import { randomUUID } from 'node:crypto';
import { isDuplicate } from '@steward/service';
import { Binary, type Collection, type Db } from 'mongodb';
import { chunks, paced } from '../pace';
import type { Entry, Snapshot } from './project-index';

/** Raise it when the form of a snapshot changes, or how terms or entries are made from a memory. */
const FORMAT = 1;
const PART_BYTES = 2 ** 22;
const ENTRIES_A_PART = 4000;

/** A snapshot is its parts, and a head that is written last. */
interface Stored {
  _id: string;
  projectId: string;
  /** The same in a head and its parts. */
  stamp: string;
  version: number;
  /** Of a head: its number of parts, and of memories. */
  parts?: number;
  size?: number;
  /** Of a part: what it is a piece of. */
  name?: string;
  data?: Binary;
}

type Summary = Omit<Snapshot, 'entries' | 'keywords' | 'spaces'> & {
  keywords: Omit<Snapshot['keywords'], 'postings'>;
  spaces: Omit<Snapshot['spaces'][0], 'matrix'>[];
};

const headOf = (projectId: string) => `${projectId}/head/${FORMAT}`;
const json = (value: unknown) => Buffer.from(JSON.stringify(value));
const bytesOf = (view: ArrayBufferView) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

/** Saved indexes, which spare a replica that starts from reading every memory. Any may be deleted. */
export class Snapshots {
  readonly #stored: Collection<Stored>;
  readonly #versions: Collection<{ _id: string; version: number }>;

  constructor(db: Db) {
    this.#stored = db.collection('memorySnapshots');
    this.#versions = db.collection('memoryVersions');
  }

  async head(projectId: string): Promise<Pick<Stored, 'stamp' | 'version' | 'parts' | 'size'> | null> {
    const head = await this.#stored.findOne({ _id: headOf(projectId) });
    if (!head || (await this.#versions.findOne({ _id: projectId, version: { $gte: head.version } })))
      return head;
    // The memories have been put back from an older dump, or their project was removed while this was written.
    await this.#stored.deleteMany(startingWith(projectId));
    return null;
  }

  async save(projectId: string, snapshot: Snapshot): Promise<void> {
    const { version } = snapshot;
    const own = { projectId, stamp: randomUUID(), version };
    let parts = 0;
    for await (const [name, bytes] of paced(piecesOf(snapshot))) {
      for (let at = 0; at === 0 || at < bytes.length; at += PART_BYTES) {
        const data = new Binary(bytes.subarray(at, at + PART_BYTES));
        const _id = `${projectId}/${own.stamp}/${String(parts++).padStart(6, '0')}`;
        await this.#stored.insertOne({ _id, ...own, name, data });
      }
    }
    try {
      const head = { ...own, parts, size: snapshot.entries.length };
      await this.#stored.replaceOne({ _id: headOf(projectId), version: { $lt: version } }, head, {
        upsert: true,
      });
    } catch (error) {
      if (!isDuplicate(error)) throw error;
    }
    // Whatever is no newer than the head can never become the head.
    const { stamp, version: reached } = (await this.head(projectId)) ?? own;
    await this.#stored.deleteMany({
      ...startingWith(projectId),
      version: { $lte: reached },
      stamp: { $ne: stamp },
    });
  }

  async load(projectId: string): Promise<Snapshot | undefined> {
    const head = await this.head(projectId);
    if (!head) return undefined;
    const parts = await this.#stored
      .find(startingWith(`${projectId}/${head.stamp}`))
      .sort({ _id: 1 })
      .toArray();
    try {
      if (parts.length === head.parts) return await assemble(parts);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
    }
    // It is damaged, or another has just taken its place.
    await this.#stored.deleteOne({ _id: headOf(projectId), stamp: head.stamp });
    return this.load(projectId);
  }
}

function startingWith(prefix: string) {
  return { _id: { $gt: `${prefix}/`, $lt: `${prefix}0` } };
}

function* piecesOf({ entries, keywords, spaces, ...rest }: Snapshot): Generator<[string, Uint8Array]> {
  const { postings, ...words } = keywords;
  const summary: Summary = { ...rest, keywords: words, spaces: spaces.map(({ matrix, ...space }) => space) };
  yield ['summary', json(summary)];
  yield ['postings', bytesOf(postings)];
  for (const [n, { matrix }] of spaces.entries()) yield [`matrix ${n}`, bytesOf(matrix)];
  for (const [n, some] of chunks(entries, ENTRIES_A_PART).entries()) yield [`entries ${n}`, json(some)];
}

async function assemble(parts: Stored[]): Promise<Snapshot> {
  function read(name: string): ArrayBuffer {
    const pieces = parts.flatMap((part) => (part.name === name && part.data ? [part.data.value()] : []));
    const whole = new Uint8Array(pieces.reduce((sum, { length }) => sum + length, 0));
    pieces.reduce((at, piece) => (whole.set(piece, at), at + piece.length), 0);
    return whole.buffer;
  }
  const parse = (name: string): unknown => JSON.parse(Buffer.from(read(name)).toString());

  const entries: Entry[] = [];
  for await (const name of paced(new Set(parts.map((part) => part.name))))
    if (name?.startsWith('entries')) entries.push(...(parse(name) as Entry[]));
  const { keywords, spaces, ...rest } = parse('summary') as Summary;
  return {
    ...rest,
    entries,
    keywords: { ...keywords, postings: new Int32Array(read('postings')) },
    spaces: spaces.map((space, n) => ({ ...space, matrix: new Int8Array(read(`matrix ${n}`)) })),
  };
}
