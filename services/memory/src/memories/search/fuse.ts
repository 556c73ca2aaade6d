import type { Match } from './keywords';
import { termsOf } from './terms';

export interface Meaning {
  /** Best first. */
  neighbours: { key: number; score: number }[];
  isFamiliar: boolean;
  hasVector: (key: number) => boolean;
}

/** Below the keywords' 1, so that a memory with every word asked for leads even before it has a vector. */
const VECTOR_WEIGHT = 0.85;
/** For a query whose words the model hardly knows, such as identifiers or another language. */
const UNFAMILIAR_WEIGHT = 0.3;
const identifier = /\p{Ll}{2}\p{Lu}|[^_]_[^_]|\p{L}\d{2}|\d{3}|\p{Lu}{6}/u;

/**
 * One relevance for each memory, to which keywords and vectors each give a share. Scores are added and not
 * ranks, which would lose how far an exact identifier stands out.
 */
export function fuse(matches: Map<number, Match>, query: string, meaning?: Meaning): Map<number, number> {
  const termCount = new Set(termsOf(query)).size;
  const words = query.match(/[\p{L}\p{N}_]+/gu) ?? [];
  const identifiers = new Set(words.filter((word) => identifier.test(word)).map((word) => termsOf(word)[0]));
  let best = 0;
  for (const { score } of matches.values()) best = Math.max(best, score);

  const relevance = new Map<number, number>();
  for (const [key, { score, terms }] of matches) {
    // A word or two of a sentence match by chance, and then the vector is the better judge. An identifier does not.
    const isSure = !meaning?.isFamiliar || terms.some((term) => identifiers.has(term));
    const cover = isSure ? 1 : (terms.length / termCount) ** (meaning.hasVector(key) ? 2 : 1);
    relevance.set(key, (score / best) * cover);
  }
  if (!meaning) return relevance;

  const { neighbours, isFamiliar } = meaning;
  const [nearest = 0, last = 0] = [neighbours[0]?.score, neighbours.at(-1)?.score];
  const furthest = Math.max(0, Math.min(last, nearest / 2));
  const weight = (isFamiliar ? VECTOR_WEIGHT : UNFAMILIAR_WEIGHT) / (nearest - furthest);
  for (const { key, score } of neighbours)
    if (score > furthest) relevance.set(key, (relevance.get(key) ?? 0) + weight * (score - furthest));
  return relevance;
}
