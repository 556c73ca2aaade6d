import { VectorSet } from '@steward/embedding';
import { coalesce } from '@steward/service';
import type { Filter } from 'mongodb';
import { itemOf } from '../guidance/text';
import { digestOf, holdsSecret, isFaulty, type Fields, type MemoryRecord, type ProjectKey } from '../memory';
import { paced } from '../pace';
import type { Store } from '../store';
import { KeywordIndex, type SavedKeywords } from './keywords';
import { ScopeIndex } from './scope-index';
import { spaceOf } from './vectors';

/** What ranking needs of a memory. The text stays in MongoDB. */
export interface Entry extends Omit<Fields, 'title' | 'content'> {
  key: number;
  id: string;
  digest: string;
  flagged: boolean;
  holdsSecret: boolean;
  isInsight: boolean;
  /** Of its item in guidance. */
  length: number;
}

/** An index as it was at a version of the project, or a little later. */
export interface Snapshot {
  version: number;
  bytes: number;
  entries: Entry[];
  keywords: SavedKeywords;
  spaces: { name: string; dimensions: number; keys: number[]; matrix: Int8Array }[];
  unembeddable: number[];
}

/** One replica's view of a project's memories. */
export class ProjectIndex {
  /** By key. */
  readonly entries: Entry[];
  readonly keywords: KeywordIndex;
  /** The keys of memories that are to have no vector, because of their text. */
  readonly unembeddable: Set<number>;
  /** A rough measure of the memory that this takes. */
  bytes: number;

  readonly #byId = new Map<string, Entry>();
  readonly #spaces = new Map<string, VectorSet<number>>();
  #scopes: ScopeIndex<Entry> | undefined;
  #version: number;
  /** The memories whose words the snapshot left out. */
  #unread: string[];

  constructor(
    private readonly store: Store,
    readonly project: ProjectKey,
    private readonly stopping: AbortSignal,
    snapshot?: Snapshot,
  ) {
    this.entries = snapshot?.entries ?? [];
    this.keywords = new KeywordIndex(snapshot?.keywords);
    this.unembeddable = new Set(snapshot?.unembeddable);
    this.bytes = snapshot?.bytes ?? 0;
    this.#version = snapshot?.version ?? 0;
    this.#unread = this.entries.filter((entry) => entry.holdsSecret).map(({ id }) => id);
    for (const entry of this.entries) this.#byId.set(entry.id, entry);
    for (const { name, dimensions, keys, matrix } of snapshot?.spaces ?? [])
      this.#spaces.set(name, new VectorSet(dimensions, keys, matrix));
  }

  /** It is made on first use, as most searches have none for it. */
  get scopes(): ScopeIndex<Entry> {
    if (!this.#scopes) {
      this.#scopes = new ScopeIndex();
      for (const entry of this.entries) this.#scopes.add(entry.scopePath, entry);
    }
    return this.#scopes;
  }

  /** Those that can be compared with a vector of this model and length. */
  vectorsLike(model: string | undefined, vector: Int8Array): VectorSet<number> | undefined {
    return this.#spaces.get(spaceOf(model ?? '', vector.length));
  }

  /** Once this resolves, the index shows every write that was acknowledged before the call. */
  readonly catchUp = coalesce(async () => {
    if (this.#unread.length > 0) await this.#read({ _id: { $in: this.#unread } });
    this.#unread = [];
    this.#version = (await this.#read({ version: { $gt: this.#version } })) ?? this.#version;
  });

  /** It has no word of a memory that holds a secret, which would outlive the secret's removal. */
  snapshot(): Snapshot {
    const secret = new Set(this.entries.filter((entry) => entry.holdsSecret).map(({ key }) => key));
    return {
      version: this.#version,
      bytes: this.bytes,
      entries: this.entries.map((entry) => (entry.holdsSecret ? { ...entry, digest: '' } : entry)),
      keywords: this.keywords.copy(secret),
      spaces: [...this.#spaces].map(([name, set]) => ({ name, dimensions: set.dimensions, ...set.copy() })),
      unembeddable: [...this.unembeddable],
    };
  }

  /** Returns the latest version that it has read. */
  async #read(filter: Filter<MemoryRecord>): Promise<number | undefined> {
    const records = this.store.memories.find(
      { ...this.project, ...filter },
      { sort: { version: 1 }, batchSize: 2000, readConcern: { level: 'majority' } },
    );
    let reached: number | undefined;
    for await (const record of paced(records)) {
      this.stopping.throwIfAborted();
      this.#put(record);
      reached = record.version;
    }
    return reached;
  }

  #put(record: MemoryRecord): void {
    const { _id: id, kind, status, scopePath, importance, embedding } = record;
    const old = this.#byId.get(id);
    const key = old?.key ?? this.entries.length;
    const entry: Entry = {
      key,
      id,
      kind,
      status,
      scopePath,
      importance,
      digest: digestOf(record),
      flagged: isFaulty(record),
      holdsSecret: holdsSecret(record),
      isInsight: record.cites.length > 0,
      length: itemOf(record).length,
    };
    this.entries[key] = entry;
    this.#byId.set(id, entry);
    if (old) this.#scopes?.remove(old.scopePath, old);
    else this.bytes += 1500 + 3 * (record.title.length + record.content.length);
    this.#scopes?.add(scopePath, entry);
    if (old?.digest !== entry.digest || old.scopePath !== scopePath) this.keywords.put(key, record);

    for (const [name, vectors] of this.#spaces) {
      vectors.delete(key);
      if (vectors.size === 0) this.#spaces.delete(name);
    }
    if (embedding?.vector) {
      const vector = embedding.vector.value();
      const name = spaceOf(embedding.model, vector.length);
      const vectors = this.#spaces.get(name) ?? new VectorSet<number>(vector.length);
      this.#spaces.set(name, vectors);
      vectors.set(key, vector);
    }
    if (embedding && !embedding.vector) this.unembeddable.add(key);
    else this.unembeddable.delete(key);
  }
}
