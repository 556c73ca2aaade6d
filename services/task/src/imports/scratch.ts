import { InvalidInputError, limits, present, UnavailableError } from '@steward/api';
import { isDuplicate } from '@steward/service';
import type { ImportRecord } from '../records';
import type { Store } from '../store';
import type { ImportLine } from './parse';
import { faultAt } from './split';

export interface KeyEntry {
  key: string;
  /** Of its line among the file's tasks, from 0. */
  position: number;
  place: string;
  taskId: string;
  existing: boolean;
}

/** An earlier import's task that has no key. */
interface TitleEntry {
  title: string;
  order: string;
  taskId: string;
}

type Entry = KeyEntry | TitleEntry | { lines: ImportLine[] } | { text: string };

/** What an import keeps in the database and not in memory. An index expires what a dead one leaves. */
function scratch<T extends Entry>({ db }: Store) {
  return db.collection<{ _id: string; at: Date } & T>('importScratch');
}

// Ids have the project's as a part, so that they are removed with it.
const under = (prefix: string) => ({ _id: { $gte: `${prefix}/`, $lt: `${prefix}0` } });

/** A file that is sent in parts. */
export function upload(store: Store, projectId: string, request: string) {
  const parts = scratch<{ text: string }>(store);
  const prefix = `${projectId}/upload/${encodeURIComponent(request)}`;
  return {
    async put(index: number, text: string): Promise<void> {
      await parts.updateOne(
        { _id: `${prefix}/${index}` },
        { $set: { text, at: new Date() } },
        { upsert: true },
      );
    },
    async *read(count: number): AsyncGenerator<string> {
      for (let index = 0; index < count; index++) {
        const part = await parts.findOne({ _id: `${prefix}/${index}` });
        if (!part) throw new InvalidInputError(`part ${index} has not been uploaded`, { field: 'parts' });
        yield part.text;
      }
    },
    remove: () => parts.deleteMany(under(prefix)),
  };
}

export function removeScratch(store: Store, { _id, projectId }: ImportRecord) {
  return scratch(store).deleteMany(under(`${projectId}/${_id}`));
}

/** The lines of an import, in batches. */
export function storedLines(store: Store, { _id, projectId }: ImportRecord) {
  const batches = scratch<{ lines: ImportLine[] }>(store);
  const idOf = (index: number) => `${projectId}/${_id}/lines/${index}`;
  let count = 0;
  return {
    add: (lines: ImportLine[]) => batches.insertOne({ _id: idOf(count++), at: new Date(), lines }),
    async *read(): AsyncGenerator<ImportLine[]> {
      for (let index = 0; index < count; index++) {
        const batch = await batches.findOne({ _id: idOf(index) });
        if (!batch) throw stalled();
        yield batch.lines;
      }
    },
  };
}

export const stalled = () => new UnavailableError('the import stalled and was undone. Run it again.');

/** The keys of an import, and the tasks that they stand for. */
export function storedKeys(store: Store, { _id, projectId }: ImportRecord) {
  const entries = scratch<KeyEntry>(store);
  const prefix = `${projectId}/${_id}/keys`;
  const idOf = (key: string) => `${prefix}/${key}`;

  async function find(keys: string[]): Promise<Map<string, KeyEntry>> {
    const found = keys.length > 0 ? await entries.find({ _id: { $in: keys.map(idOf) } }).toArray() : [];
    return new Map(found.map((entry) => [entry.key, entry]));
  }

  return {
    find,
    async add(added: KeyEntry[]): Promise<void> {
      if (added.length === 0) return;
      try {
        await entries.insertMany(added.map((entry) => ({ ...entry, _id: idOf(entry.key), at: new Date() })));
      } catch (error) {
        if (!isDuplicate(error)) throw error;
        const first = await find(added.map(({ key }) => key));
        const { key, place } = present(added.find((it) => first.get(it.key)?.position !== it.position));
        throw faultAt(place, `the key "${key}" is used on ${present(first.get(key)).place} already`);
      }
    },
    async giveExisting(taskIds: [key: string, taskId: string][]): Promise<void> {
      if (taskIds.length === 0) return;
      await entries.bulkWrite(
        taskIds.map(([key, taskId]) => ({
          updateOne: { filter: { _id: idOf(key) }, update: { $set: { taskId, existing: true } } },
        })),
      );
    },
    async at(positions: number[]): Promise<KeyEntry[]> {
      const found = await entries.find({ ...under(prefix), position: { $in: positions } }).toArray();
      return positions.map((position) => present(found.find((entry) => entry.position === position)));
    },
  };
}

/** Those of these ids that some import under way has promised to a key. */
export function promisedIds(store: Store, ids: string[]): Promise<string[]> {
  return scratch<KeyEntry>(store).distinct('taskId', { taskId: { $in: ids } });
}

/** Earlier tasks by their titles. Each can be taken once. */
export function storedTitles(store: Store, { _id, projectId }: ImportRecord) {
  const entries = scratch<TitleEntry>(store);
  const prefix = `${projectId}/${_id}/titles`;
  return {
    add: (added: TitleEntry[]) =>
      entries.insertMany(
        added.map(({ title, ...entry }) => ({
          ...entry,
          _id: `${prefix}/${entry.taskId}`,
          title: `${_id}/${title}`,
          at: new Date(),
        })),
      ),
    /** For each title, the first task in `order` that has not been taken. */
    async take(titles: string[]): Promise<(string | undefined)[]> {
      const taken = new Array<string | undefined>(titles.length).fill(undefined);
      const waiting = new Map<string, number[]>();
      for (const [index, title] of titles.map((it) => `${_id}/${it}`).entries())
        waiting.set(title, [...(waiting.get(title) ?? []), index]);
      const found = entries.find({ title: { $in: [...waiting.keys()] } }, { sort: { title: 1, order: 1 } });
      for await (const { title, taskId } of found.batchSize(limits.pageSize)) {
        const index = waiting.get(title)?.shift();
        if (index !== undefined) taken[index] = taskId;
        if (waiting.get(title)?.length === 0) waiting.delete(title);
        if (waiting.size === 0) break;
      }
      await entries.deleteMany({ _id: { $in: taken.flatMap((id) => (id ? `${prefix}/${id}` : [])) } });
      return taken;
    },
  };
}
