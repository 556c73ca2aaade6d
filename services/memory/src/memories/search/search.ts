import type { SearchMemoriesResponse } from '@steward/api/memory/v1/memory';
import { holdsSecret, toMemory, type Kind, type Status } from '../memory';
import type { Embeddings } from '../models/embeddings';
import type { Store } from '../store';
import { fuse, type Meaning } from './fuse';
import type { Entry, ProjectIndex } from './project-index';
import { termsOf } from './terms';
import { neighboursOf, type Neighbour } from './vectors';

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
/** With the measured model, a memory that is further than this has nothing to do with the query. */
const LEAST_COSINE = 0.15;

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

  const comparing =
    query && embeddings ? compare(index, embeddings, query, Math.max(limit, NEIGHBOURS), accept) : undefined;
  const terms = termsOf(query);
  const matches = index.keywords.match({ terms, accept, wanted: limit, prefixes: true });
  const { meaning, notice } = (await comparing) ?? {};

  const relevance = fuse(matches, query, meaning);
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
    mode: meaning ? 'hybrid' : 'keyword',
    notice,
    nextPageToken: end < ranked.length ? String(end) : undefined,
  };
}

/** Enough to order close matches, and too little to lift a poor one. */
function standingOf({ importance, status, flagged }: Entry): number {
  return 1 + 0.03 * (importance - 3) + (status === 'approved' ? 0.05 : 0) - (flagged ? 0.1 : 0);
}

function closenessTo(index: ProjectIndex, path: string | undefined): Map<number, number> {
  const closeness = new Map<number, number>();
  if (path === undefined) return closeness;
  const { scopes } = index;
  for (const [scope, value] of scopes.around(path).set('.', path === '.' ? 1 : 0.1)) {
    for (const { key } of scopes.itemsOf(scope)) closeness.set(key, Math.max(value, closeness.get(key) ?? 0));
  }
  return closeness;
}

async function compare(
  index: ProjectIndex,
  embeddings: Embeddings,
  query: string,
  wanted: number,
  accept: (key: number) => boolean,
): Promise<{ meaning?: Meaning; notice?: string }> {
  const answer = await embeddings.ofQuery(query);
  if (answer.outcome === 'failed') return { notice: answer.problem };
  const { model, isMeasured } = embeddings.source;
  const vectors = index.vectorsLike(model, answer.vector);
  const [total, left] = [index.entries.length, index.unembeddable.size];
  const waiting = total - (vectors?.size ?? 0) - left;
  const gaps = [
    waiting > 0 && `${waiting} of ${total} memories have no vector yet`,
    left > 0 && `${left} of ${total} memories hold a secret or were refused by the model`,
  ].filter(Boolean);
  const isRelated = ({ cosine }: Neighbour) => !isMeasured || cosine >= LEAST_COSINE;
  return {
    meaning: vectors && {
      neighbours: neighboursOf(vectors, answer.vector, wanted, accept).filter(isRelated),
      isFamiliar: answer.isFamiliar,
      hasVector: (key) => vectors.has(key),
    },
    notice: gaps.length > 0 ? `${gaps.join(', and ')}. Only keywords find them.` : undefined,
  };
}
