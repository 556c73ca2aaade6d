import { distance } from 'fastest-levenshtein';

const fillers = new Set(
  'a an and as at be by for from in into is it of on or that the to when with'.split(' '),
);
const MAX_WORDS = 24;
// Scripts that put no spaces between words are read as overlapping pairs of characters.
const unspaced = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{2,}/gu;

const inPairs = (run: string) =>
  Array.from(run)
    .map((character, index, all) => (index === 0 ? ' ' : `${all[index - 1] ?? ''}${character} `))
    .join('');

/** A title's distinct words, without case, accents and fillers. */
export function wordsOf(title: string): string[] {
  const plain = title.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().replace(unspaced, inPairs);
  const all = [...new Set(plain.match(/[\p{L}\p{N}]{1,40}/gu))];
  const telling = all.filter((word) => !fillers.has(word));
  return (telling.length > 0 ? telling : all).slice(0, MAX_WORDS);
}

/** The word with each pair of neighbouring letters swapped. */
export function swapsOf(word: string): string[] {
  return Array.from(
    { length: word.length - 1 },
    (_, at) => word.slice(0, at) + word.charAt(at + 1) + word.charAt(at) + word.slice(at + 2),
  );
}

function wordLikeness(a: string, b: string): number {
  if (a === b) return 1;
  // Numbers that differ by a digit are different numbers.
  if (/\d/.test(a) && /\d/.test(b)) return 0;
  const [short, long] = a.length <= b.length ? [a, b] : [b, a];
  const edits = distance(a, b);
  const isTypo = edits <= (long.length >= 8 ? 2 : long.length >= 4 ? 1 : 0);
  if (isTypo || (edits === 2 && swapsOf(a).includes(b))) return 0.85;
  return short.length >= 3 && long.startsWith(short) && (short.length > 3 || edits <= 3) ? 0.75 : 0;
}

const weigh = (word: string) => Math.min(word.length, 6) + 2;
const weightOf = (words: string[]) => words.reduce((sum, word) => sum + weigh(word), 0);

/** The likeness of a title that consists of `some` of these words. One that has none of the others gets no more. */
export function mostLikeness(words: string[], some: string[]): number {
  return (2 * weightOf(some)) / (weightOf(words) + weightOf(some));
}

/** From 0 to 1: how much of the two titles is found in the other, in any order. Longer words count for more. */
export function titleLikeness(a: string[], b: string[]): number {
  const found = (words: string[], others: string[]) =>
    words.reduce(
      (sum, word) => sum + weigh(word) * Math.max(0, ...others.map((it) => wordLikeness(word, it))),
      0,
    );
  const whole = weightOf(a) + weightOf(b);
  return whole === 0 ? 0 : (found(a, b) + found(b, a)) / whole;
}
