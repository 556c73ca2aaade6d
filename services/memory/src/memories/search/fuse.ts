import type { Match } from './keywords';

/** Below the keywords' 1, so that a memory with every word asked for leads even before it has a vector. */
const VECTOR_WEIGHT = 0.85;
/** For a query whose words the model hardly knows, such as identifiers or another language. */
const UNFAMILIAR_WEIGHT = 0.3;

/**
 * One relevance for each memory, to which keywords and vectors each give a share. Scores are added and not
 * ranks, which would lose how far an exact identifier stands out. Keywords count for much less when a memory has
 * little of the query, as its match is then a chance one.
 */
export function fuse(
  matches: Map<number, Match>,
  termCount: number,
  neighbours: { key: number; score: number }[],
  isFamiliar = true,
): Map<number, number> {
  let best = 0;
  for (const { score } of matches.values()) best = Math.max(best, score);
  const [nearest = 0, last = 0] = [neighbours[0]?.score, neighbours.at(-1)?.score];
  const relevance = new Map<number, number>();
  for (const [key, { score, terms }] of matches) {
    const cover = nearest > 0 && isFamiliar ? (terms.length / termCount) ** 2 : 1;
    relevance.set(key, (score / best) * cover);
  }

  const weight = isFamiliar ? VECTOR_WEIGHT : UNFAMILIAR_WEIGHT;
  const furthest = Math.max(0, Math.min(last, nearest / 2));
  for (const { key, score } of neighbours) {
    if (score > furthest)
      relevance.set(key, (relevance.get(key) ?? 0) + (weight * (score - furthest)) / (nearest - furthest));
  }
  return relevance;
}
