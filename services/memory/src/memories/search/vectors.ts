import type { VectorSet } from '@steward/embedding';

export interface Neighbour {
  key: number;
  cosine: number;
  /** What orders neighbours. It leaves out what all of the project's memories have in common. */
  score: number;
}

const SAMPLE = 256;
/** So that the centre of a few memories is not taken for that of their subject. */
const PRIOR = 10;

/** Vectors of different models or lengths never meet. */
export function spaceOf(model: string, dimensions: number): string {
  return `${dimensions}/${model}`;
}

/**
 * Best first. By cosines alone, a memory that is about software in general is near every query, so they are
 * measured from the centre of the project's memories.
 */
export function neighboursOf(
  vectors: VectorSet<number>,
  query: Int8Array,
  wanted: number,
  accept: (key: number) => boolean,
): Neighbour[] {
  const centre = new Float32Array(query.length);
  const sample = vectors.sample(SAMPLE);
  for (const vector of sample) {
    const share = 1 / (lengthOf(vector) * (sample.length + PRIOR));
    for (let n = 0; n < centre.length; n++) centre[n] = (centre[n] ?? 0) + share * (vector[n] ?? 0);
  }
  const queryLength = lengthOf(query);
  const asked = centre.map((value, n) => (query[n] ?? 0) / queryLength - value);
  const askedLength = Math.hypot(...asked);

  return vectors
    .nearest(query, wanted, -1, accept)
    .map(([key, cosine]) => {
      const vector = vectors.get(key) ?? query;
      const scale = 1 / lengthOf(vector);
      let [product, squares] = [0, 0];
      for (let n = 0; n < centre.length; n++) {
        const value = scale * (vector[n] ?? 0) - (centre[n] ?? 0);
        product += value * (asked[n] ?? 0);
        squares += value * value;
      }
      return { key, cosine, score: product / (askedLength * Math.sqrt(squares)) };
    })
    .sort((a, b) => b.score - a.score);
}

function lengthOf(vector: Int8Array): number {
  let squares = 0;
  for (let n = 0; n < vector.length; n++) squares += (vector[n] ?? 0) * (vector[n] ?? 0);
  return Math.sqrt(squares) || 1;
}
