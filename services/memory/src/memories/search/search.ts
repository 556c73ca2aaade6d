import type { SearchMemoriesResponse } from '@steward/api/memory/v1/memory';
import { holdsSecret, toMemory, type Kind, type Status } from '../memory';
import type { Embeddings } from '../models/embeddings';
import { within } from '../pace';
import type { Store } from '../store';
import { fuse } from './fuse';
import type { Entry, ProjectIndex } from './project-index';
import { termsOf } from './terms';

export interface Search {
  query: string;
  scopePath?: string;
  kinds: Kind[];
  statuses: Status[];
  limit: number;
  /** It has no part in the ranking, so that pages fit together. */
  offset: number;
  withSecrets: boolean;
}

const NEIGHBOURS = 100;
/** Above any relevance that words and vectors give. */
const BY_ID = 10;
const LOAD_VECTORS_MS = 100;

export async function search(
  store: Store,
  index: ProjectIndex,
  embeddings: Embeddings | undefined,
  { query, scopePath, kinds, statuses, limit, offset, withSecrets }: Search,
): Promise<SearchMemoriesResponse> {
  const passes = (memory: Pick<Entry, 'kind' | 'status' | 'holdsSecret'>) =>
    statuses.includes(memory.status) &&
    (kinds.length === 0 || kinds.includes(memory.kind)) &&
    (withSecrets || !memory.holdsSecret);
  const accept = (key: number) => {
    const entry = index.entries[key];
    return entry !== undefined && passes(entry);
  };
  const closeness = closenessTo(index, scopePath);

  const asked = query ? embeddings?.ofQuery(query) : undefined;
  await index.indexTexts();
  const terms = termsOf(query);
  const matches = index.keywords.match({ terms, accept, wanted: limit, prefixes: true });
  const { neighbours, notice } = await compare(index, await asked, Math.max(limit, NEIGHBOURS), accept);

  const relevance = fuse(matches, new Set(terms).size, neighbours ?? []);
  // A word may be in an id by chance, so ids count only where the query is plainly one, or no word matches.
  if (/^m-[a-z\d]+$/.test(query) || (matches.size === 0 && /^[a-z\d]{4,}$/.test(query)))
    for (const [key, { id }] of index.entries.entries())
      if (id.includes(query) && accept(key)) relevance.set(key, BY_ID);
  if (!query) for (const key of closeness.keys()) if (accept(key)) relevance.set(key, 1);

  const ranked = [...relevance]
    .flatMap(([key, value]) => {
      const entry = index.entries[key];
      return entry ? { entry, score: value * (1 + (closeness.get(key) ?? 0)) * standingOf(entry) } : [];
    })
    .sort((a, b) => b.score - a.score || (a.entry.id < b.entry.id ? -1 : 1));
  const end = offset + limit;
  const scores = new Map(ranked.slice(offset, end).map(({ entry, score }) => [entry.id, score]));
  const records = await store.read(index.project, [...scores.keys()]);
  return {
    hits: records
      .filter((it) => passes({ ...it, holdsSecret: holdsSecret(it) }))
      .map((it) => ({ memory: toMemory(it), score: scores.get(it._id) ?? 0 })),
    mode: neighbours ? 'hybrid' : 'keyword',
    notice,
    nextPageToken: end < ranked.length ? String(end) : undefined,
  };
}

/** Enough to order close matches, and too little to lift a poor one. */
function standingOf({ importance, status, flagged }: Entry): number {
  return 1 + 0.03 * (importance - 3) + (status === 'approved' ? 0.05 : 0) - (flagged ? 0.1 : 0);
}

function closenessTo({ scopes }: ProjectIndex, path: string | undefined): Map<number, number> {
  const closeness = new Map<number, number>();
  if (path === undefined) return closeness;
  for (const [scope, value] of scopes.around(path).set('.', path === '.' ? 1 : 0.1)) {
    for (const { key } of scopes.itemsOf(scope)) closeness.set(key, Math.max(value, closeness.get(key) ?? 0));
  }
  return closeness;
}

async function compare(
  index: ProjectIndex,
  answer: Awaited<ReturnType<Embeddings['ofQuery']>> | undefined,
  wanted: number,
  accept: (key: number) => boolean,
): Promise<{ neighbours?: [number, number][]; notice?: string }> {
  if (!answer) return {};
  if (answer.outcome === 'failed') return { notice: answer.problem };
  await within(LOAD_VECTORS_MS, index.indexVectors());
  const [total, ready] = [index.entries.length, index.vectors.countLike(answer.vector)];
  const waiting = total - ready - index.unembeddable.size;
  const gaps = [
    waiting > 0 && `${waiting} of ${total} memories have no vector yet`,
    index.unembeddable.size > 0 &&
      `${index.unembeddable.size} of ${total} memories hold a secret or were refused by the embeddings endpoint`,
  ].filter(Boolean);
  return {
    neighbours: ready > 0 ? index.vectors.nearest(answer.vector, wanted, accept) : undefined,
    notice: gaps.length > 0 ? `${gaps.join(', and ')}. Only keywords find them.` : undefined,
  };
}
