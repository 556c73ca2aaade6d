import type { Fields } from '../memory';
import { termsOf } from './terms';

export interface Match {
  score: number;
  /** Which of the query's terms it has. */
  terms: readonly string[];
}

export interface KeywordQuery {
  terms: string[];
  accept: (key: number) => boolean;
  /** How many matches the caller needs. */
  wanted: number;
  /** Whether `auth` also finds `authentication`. */
  prefixes: boolean;
}

export interface SavedKeywords {
  terms: string[];
  /** For each term, its number of postings and then the postings, with keys for slots. */
  postings: Int32Array;
  /** By key. */
  lengths: number[];
}

/** A match has a bit of an Int32 for each. */
const MOST_TERMS = 32;
const MOST_MATCHES = 8000;
const EXPAND_BELOW = 200;
const PREFIX = 4;
const [K, B, DELTA] = [1.2, 0.7, 0.5];
/** A posting is a text's slot, and in these last bits how often the text has the term. */
const COUNT_BITS = 5;
const MOST_COUNTED = 2 ** COUNT_BITS - 1;

/** By slot, for the search that is under way. Thousands of texts may match, and most then need no object. */
let scratch = { scores: new Float64Array(), termBits: new Int32Array() };

/** BM25+ over a project's memories. It is lists of plain numbers, so that it can be saved and loaded quickly. */
export class KeywordIndex {
  readonly #postings = new Map<string, number[]>();
  readonly #byPrefix = new Map<string, string[]>();
  /** Each text takes a new slot, so that replacing it changes no list. A slot that was left has the key -1. */
  readonly #keyAt: number[];
  readonly #lengthAt: number[];
  readonly #slotOf: number[];
  #totalLength: number;

  constructor(
    { terms, postings, lengths }: SavedKeywords = { terms: [], postings: new Int32Array(), lengths: [] },
  ) {
    this.#keyAt = [...lengths.keys()];
    this.#slotOf = [...lengths.keys()];
    this.#lengthAt = lengths;
    this.#totalLength = lengths.reduce((sum, length) => sum + length, 0);
    let at = 0;
    for (const term of terms) {
      const list = new Array<number>(postings[at++] ?? 0);
      for (let n = 0; n < list.length; n++) list[n] = postings[at++] ?? 0;
      this.#addTerm(term, list);
    }
  }

  /** Keys count up from 0. */
  put(key: number, { title, content, scopePath }: Pick<Fields, 'title' | 'content' | 'scopePath'>): void {
    const old = this.#slotOf[key];
    if (old !== undefined) {
      this.#keyAt[old] = -1;
      this.#totalLength -= this.#lengthAt[old] ?? 0;
    }
    const slot = this.#keyAt.push(key) - 1;
    this.#slotOf[key] = slot;
    let length = 0;
    // Giving the title twice weights it as a second field would, with half the lists to read.
    for (const term of termsOf(`${title}\n${title}\n${content}\n${scopePath}`)) {
      const list = this.#postings.get(term) ?? this.#addTerm(term, []);
      const last = list.at(-1) ?? -1;
      if (last >> COUNT_BITS !== slot) {
        list.push((slot << COUNT_BITS) + 1);
        length++;
      } else if ((last & MOST_COUNTED) < MOST_COUNTED) list[list.length - 1] = last + 1;
    }
    this.#lengthAt[slot] = length;
    this.#totalLength += length;
  }

  match(query: KeywordQuery): Map<number, Match> {
    const { slots, scores, termsAt } = this.#score(query);
    return new Map(
      slots.map((at) => [this.#keyAt[at] ?? -1, { score: scores[at] ?? 0, terms: termsAt(at) }]),
    );
  }

  /** The `wanted` best matches in order, once each score is multiplied by what its terms are worth. None scores 0. */
  best(query: KeywordQuery, worthOf: (terms: readonly string[]) => number): { key: number; score: number }[] {
    const { slots, scores, termsAt } = this.#score(query);
    const best: { key: number; score: number }[] = [];
    for (const slot of slots) {
      const score = (scores[slot] ?? 0) * worthOf(termsAt(slot));
      if (score <= (best[query.wanted - 1]?.score ?? 0)) continue;
      const place = best.findLastIndex((other) => other.score >= score) + 1;
      best.splice(place, 0, { key: this.#keyAt[slot] ?? -1, score });
      best.length = Math.min(best.length, query.wanted);
    }
    return best;
  }

  /**
   * Takes the rarest terms first. Once they have found plenty, the commoner ones only add to those matches'
   * scores: a memory that has nothing but common words would not have come near the top.
   * What it returns is valid until the next search.
   */
  #score({ terms, accept, wanted, prefixes }: KeywordQuery) {
    const byRarity = [...new Set(terms)]
      .map((term) => ({ term, count: this.#postings.get(term)?.length ?? 0 }))
      .sort((a, b) => (a.count || Infinity) - (b.count || Infinity) || 0)
      .slice(0, MOST_TERMS);
    const [keyAt, lengthAt, slots] = [this.#keyAt, this.#lengthAt, [] as number[]];
    if (scratch.scores.length < keyAt.length)
      scratch = { scores: new Float64Array(2 * keyAt.length), termBits: new Int32Array(2 * keyAt.length) };
    const [scores, termBits] = [
      scratch.scores.fill(0, 0, keyAt.length),
      scratch.termBits.fill(0, 0, keyAt.length),
    ];
    const [texts, meanLength] = [this.#slotOf.length, this.#totalLength / this.#slotOf.length];
    for (const [bit, { term, count }] of byRarity.entries()) {
      const admits = slots.length < wanted || slots.length + count <= MOST_MATCHES;
      const expands = prefixes && count < EXPAND_BELOW && /^\p{L}{4,}$/u.test(term);
      const words = expands ? (this.#byPrefix.get(term.slice(0, PREFIX)) ?? []) : [term];
      for (const word of words.filter((it) => it.startsWith(term))) {
        const list = this.#postings.get(word) ?? [];
        let holders = list.length;
        if (keyAt.length > texts) for (const it of list) if (keyAt[it >> COUNT_BITS] === -1) holders--;
        const nearness = word === term ? 1 : (0.375 * word.length) / (1.3 * word.length - 0.3 * term.length);
        const weight = nearness * Math.log(1 + (texts - holders + 0.5) / (holders + 0.5));
        for (const posting of list) {
          const slot = posting >> COUNT_BITS;
          if (termBits[slot] === 0) {
            const key = admits ? (keyAt[slot] ?? -1) : -1;
            if (key === -1 || !accept(key)) continue;
            slots.push(slot);
          }
          const times = posting & MOST_COUNTED;
          const length = (lengthAt[slot] ?? 0) / meanLength;
          const score = weight * (DELTA + (times * (K + 1)) / (times + K * (1 - B + B * length)));
          scores[slot] = (scores[slot] ?? 0) + score;
          termBits[slot] = (termBits[slot] ?? 0) | (1 << bit);
        }
      }
    }

    const termLists = new Map<number, readonly string[]>();
    function termsAt(slot: number): readonly string[] {
      const bits = termBits[slot] ?? 0;
      let list = termLists.get(bits);
      if (!list)
        termLists.set(bits, (list = byRarity.flatMap(({ term }, bit) => ((bits >> bit) & 1 ? term : []))));
      return list;
    }
    return { slots, scores, termsAt };
  }

  /** What the constructor takes to make this index again, with no word of the texts in `without`. */
  copy(without: Set<number>): SavedKeywords {
    const keyAt = this.#keyAt.map((key) => (without.has(key) ? -1 : key));
    let size = 0;
    for (const list of this.#postings.values()) size += 1 + list.length;
    const [terms, postings] = [[] as string[], new Int32Array(size)];
    let at = 0;
    for (const [term, list] of this.#postings) {
      let count = 0;
      for (const posting of list) {
        const key = keyAt[posting >> COUNT_BITS] ?? -1;
        if (key !== -1) postings[at + ++count] = (key << COUNT_BITS) + (posting & MOST_COUNTED);
      }
      if (count === 0) continue;
      terms.push(term);
      postings[at] = count;
      at += 1 + count;
    }
    const lengths = this.#slotOf.map((slot) => this.#lengthAt[slot] ?? 0);
    return { terms, postings: postings.subarray(0, at), lengths };
  }

  #addTerm(term: string, list: number[]): number[] {
    this.#postings.set(term, list);
    const prefix = term.slice(0, PREFIX);
    if (!this.#byPrefix.get(prefix)?.push(term)) this.#byPrefix.set(prefix, [term]);
    return list;
  }
}
