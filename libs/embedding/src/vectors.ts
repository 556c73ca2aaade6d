import { createRequire } from 'node:module';
import type * as USearch from 'usearch';

let usearch: typeof USearch | undefined;

/** A quarter of the size. Cosines do not depend on the scale, so none is kept. */
export function quantize(vector: number[] | Float32Array): Int8Array {
  let largest = 0;
  for (const value of vector) largest = Math.max(largest, Math.abs(value));
  return Int8Array.from(vector, (value) => Math.round((127 * value) / largest));
}

/**
 * Vectors of one length, by key. A search compares with every one, which for 50,000 takes 3 ms. A graph would
 * take less, and many seconds to build.
 */
export class VectorSet<Key> {
  readonly #rows = new Map<Key, number>();

  /** `matrix` has a row for each key, and begins where its buffer does. */
  constructor(
    readonly dimensions: number,
    private readonly keys: Key[] = [],
    private matrix: Int8Array = new Int8Array(),
  ) {
    for (const [row, key] of keys.entries()) this.#rows.set(key, row);
  }

  get size(): number {
    return this.keys.length;
  }

  has(key: Key): boolean {
    return this.#rows.has(key);
  }

  /** It is valid until the set changes. */
  get(key: Key): Int8Array | undefined {
    const row = this.#rows.get(key);
    return row === undefined ? undefined : this.#at(row);
  }

  set(key: Key, vector: Int8Array | Uint8Array): void {
    const row = this.#rows.get(key) ?? this.keys.push(key) - 1;
    this.#rows.set(key, row);
    if (this.matrix.length < this.size * this.dimensions) {
      const larger = new Int8Array(Math.ceil(1.5 * this.size) * this.dimensions);
      larger.set(this.matrix);
      this.matrix = larger;
    }
    this.#at(row).set(vector);
  }

  delete(key: Key): void {
    const row = this.#rows.get(key);
    if (row === undefined) return;
    const last = this.keys.pop() as Key;
    this.#rows.delete(key);
    if (last === key) return;
    this.keys[row] = last;
    this.#rows.set(last, row);
    this.#at(row).set(this.#at(this.size));
  }

  /** The cosines of the nearest that are accepted, nearest first. None is below `least`. */
  nearest(vector: Int8Array, wanted: number, least = -1, accept?: (key: Key) => boolean): [Key, number][] {
    if (this.size === 0 || vector.length !== this.dimensions) return [];
    // Its ES module build cannot find the native library. Nothing loads it until there is a vector.
    usearch ??= createRequire(import.meta.url)('usearch') as typeof USearch;
    // The library reads a view from the start of its buffer, wherever the view begins.
    const [all, query] = [this.matrix.subarray(0, this.size * this.dimensions), vector.slice()];
    for (let count = 2 * wanted; ; count *= 16) {
      const most = Math.min(count, this.size);
      const { keys, distances } = usearch.exactSearch(
        all,
        query,
        this.dimensions,
        most,
        usearch.MetricKind.Cos,
        1,
      );
      const found: [Key, number][] = [];
      for (let n = 0; n < most; n++) {
        const [key, cosine] = [this.keys[Number(keys[n])] as Key, 1 - (distances[n] ?? 2)];
        if (cosine < least) return found;
        if ((!accept || accept(key)) && found.push([key, cosine]) === wanted) return found;
      }
      if (most === this.size) return found;
    }
  }

  /** Evenly spread, and valid until the set changes. */
  sample(most: number): Int8Array[] {
    const length = Math.min(most, this.size);
    return Array.from({ length }, (_, n) => this.#at(Math.floor((n * this.size) / length)));
  }

  /** What the constructor takes to make this set again. */
  copy(): { keys: Key[]; matrix: Int8Array } {
    return { keys: [...this.keys], matrix: this.matrix.slice(0, this.size * this.dimensions) };
  }

  #at(row: number): Int8Array {
    return this.matrix.subarray(row * this.dimensions, (row + 1) * this.dimensions);
  }
}
