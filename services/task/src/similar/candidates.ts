import { present } from '@steward/api';
import { allOf, prefixesNear } from '@steward/service';
import { LRUCache } from 'lru-cache';
import type { Filter } from 'mongodb';
import { visibleTasks } from '../imports/visible';
import type { Store } from '../store';
import type { TaskRecord } from '../tasks/task';
import { FILE_MARK, indexedWords, signatureOf, stemOf, stemsNear } from './keys';
import { mostLikeness } from './words';

export type Candidate = Pick<TaskRecord, '_id' | 'title' | 'files' | 'staged'>;

export interface Collector {
  add(candidates: Candidate[]): void;
  /** Whether a task whose title is this alike would be worth finding, given those that were added. */
  wants(likeness: number): boolean;
}

// These bound the work, however many tasks there are.
const MOST_READ = 1000;
const MOST_KEPT = 30;
const MOST_COMMON_WORDS = 3;
/** A key is common from this many tasks. A read of a title's keys that is cut short must show one such key. */
const COMMON = 50;

/** How many tasks have each common key, at least. It decides only which keys are read together, and in what order. */
const common = new LRUCache<string, number>({ max: 10_000, ttl: 60_000 });

/** Gives the collector the tasks that share words or files with the subject, by the rarest words first. */
export async function collectCandidates(
  store: Store,
  projectId: string,
  { words, files }: { words: string[]; files: string[] },
  collector: Collector,
): Promise<void> {
  const signature = signatureOf(words);
  const wanted = [signature, ...words.map(stemOf), ...files.map((file) => FILE_MARK + file)];
  const tasksWith = (key: string) => common.get(`${projectId}/${key}`) ?? 0;

  async function read(search: Filter<TaskRecord>, { limit = MOST_READ, counted = [] }: Partial<Query> = {}) {
    const query = { search: allOf<TaskRecord>({ projectId }, search), limit, wanted, counted };
    let found = await readBest(store, query);
    if (found.best.some(({ staged }) => staged))
      found = await readBest(store, query, await visibleTasks(store, projectId));
    collector.add(found.best);
    return found;
  }

  /** Reads all the keys that are not common at once. Returns how many tasks have each. */
  async function readRare(keys: string[]): Promise<Map<string, number>> {
    const rare = keys.filter((key) => tasksWith(key) === 0);
    if (rare.length === 0) return new Map();
    const { counts, isCut } = await read({ searchKeys: { $in: rare } }, { counted: rare });
    const byKey = new Map(rare.map((key, index) => [key, counts[index] ?? 0]));
    for (const [key, tasks] of byKey) if (tasks >= COMMON) common.set(`${projectId}/${key}`, tasks);
    return isCut ? readRare(rare) : byKey;
  }

  async function readByWords(): Promise<void> {
    const indexed = indexedWords(words);
    const counts = await readRare([signature, ...indexed.map(stemOf)]);
    // Tasks with the same words are all as good.
    if (!counts.has(signature)) await read({ searchKeys: signature }, { limit: MOST_KEPT });
    // A word that no task has but the subject itself may be a typo.
    const near = indexed.filter((word) => (counts.get(stemOf(word)) ?? Infinity) <= 1).flatMap(stemsNear);
    if (near.length > 0) await read({ searchKeys: { $in: near } });

    let unread = words.filter((word) => !counts.has(stemOf(word)));
    const stems = [...new Set(indexed.map(stemOf))].filter((stem) => !counts.has(stem));
    for (const stem of stems.sort((a, b) => tasksWith(a) - tasksWith(b)).slice(0, MOST_COMMON_WORDS)) {
      if (!collector.wants(mostLikeness(words, unread))) return;
      await read({ searchKeys: stem });
      unread = unread.filter((word) => stemOf(word) !== stem);
    }
  }

  const $or = prefixesNear(files, FILE_MARK).map((range) => ({ searchKeys: { $elemMatch: range } }));
  await Promise.all([readByWords(), files.length > 0 && read({ $or })]);
}

interface Query {
  search: Filter<TaskRecord>;
  limit: number;
  wanted: string[];
  counted: string[];
}

/** Of the first tasks that a search finds, those with most of the wanted keys, and how many have each counted key. */
async function readBest(
  store: Store,
  { search, limit, wanted, counted }: Query,
  visible?: Filter<TaskRecord>,
) {
  const first = [{ $match: search }, { $limit: limit }];
  const shared = { $size: { $setIntersection: ['$searchKeys', { $literal: wanted }] } };
  const best = [
    ...(visible ? [{ $match: visible }] : []),
    { $project: { title: 1, files: 1, staged: 1, shared, keys: { $size: '$searchKeys' } } },
    { $sort: { shared: -1, keys: 1 } },
    { $limit: MOST_KEPT },
  ];
  const run = <Result extends object>(stages: object[]) =>
    store.tasks.aggregate<Result>([...first, ...stages], { hint: 'similar' }).toArray();
  if (counted.length === 0) return { best: await run<Candidate>(best), counts: [], isCut: false };

  const countOf = (key: string) => ({ $sum: { $toInt: { $in: [{ $literal: key }, '$searchKeys'] } } });
  const sums = Object.fromEntries(counted.map((key, index) => [index, countOf(key)]));
  const [found] = await run<{ best: Candidate[]; totals: Record<string, number>[] }>([
    { $facet: { best, totals: [{ $group: { _id: null, all: { $sum: 1 }, ...sums } }] } },
  ]);
  const {
    totals: [totals = {}],
    ...rest
  } = present(found);
  return { ...rest, counts: counted.map((_, index) => totals[index] ?? 0), isCut: totals.all === limit };
}
